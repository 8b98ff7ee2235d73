// The tables of plugins and functions.

const MOST_ROWS = 50;

// `columns` have a head, a value for an index, and words for a value. A click on a head sorts by it.
function drawTable(element, names, indexes, columns, { subject, onPick }) {
  const sortedBy = columns[element.dataset.sortedBy ?? 0];
  const ranked = indexes.filter((index) => sortedBy.value(index) !== 0);
  ranked.sort((a, b) => Math.abs(sortedBy.value(b)) - Math.abs(sortedBy.value(a)));
  element.replaceChildren();
  const table = d3.select(element);

  const heads = table.append("thead").append("tr");
  for (const [position, column] of columns.entries())
    heads
      .append("th")
      .attr("aria-sort", column === sortedBy ? "descending" : null)
      .append("button")
      .text(column.head)
      .on("click", () => {
        element.dataset.sortedBy = position;
        drawTable(element, names, indexes, columns, { subject, onPick });
      });
  heads.append("th").text(subject);

  const rows = table.append("tbody").selectAll("tr").data(ranked.slice(0, MOST_ROWS)).join("tr");
  for (const column of columns) rows.append("td").text((index) => column.words(column.value(index)));
  rows
    .append("td")
    .append("button")
    .text((index) => names[index])
    .on("click", (_, index) => onPick(names[index]));
  if (ranked.length > MOST_ROWS)
    table.append("caption").text(`${ranked.length - MOST_ROWS} more: search to find them.`);
  if (ranked.length === 0) table.append("caption").text(`None with any ${sortedBy.head.toLowerCase()}.`);
}
