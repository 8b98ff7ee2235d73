// Ties the parts together. Text from the profile reaches the page only as text nodes.

const $ = (id) => document.getElementById(id);
const tree = await Tree.read();
const { facts } = tree;
const words = (weight) => amount(facts.mode, weight);
const series = facts.isDiff ? null : timelineSeries(tree);
const functionNames = facts.functions.map(([label]) => label);

let view; // what is shown: a range of windows, or a diff
let range = null;
let focus = 0;
let found = null;

function profileView() {
  const [first, last] = range ?? [0, facts.windows.length - 1];
  const measured = tree.measure(first, last);
  const sum = (key) =>
    range ? d3.sum(facts.windows.slice(first, last + 1), (window) => window[key]) : facts[key];
  const byTick = facts.mode === "time" && sum("ticks") > 0;
  const [per, divisor] = byTick ? ["per tick", sum("ticks")] : ["per second", sum("seconds")];
  const share = (weight) => percent(weight, measured.total[0]);
  const rate = (weight) => words(weight / divisor);
  const columns = (head, weights) => [
    { head, value: (i) => weights[i], words: share },
    { head: facts.mode === "time" ? "time" : "memory", value: (i) => weights[i], words },
    ...(divisor > 0 ? [{ head: per, value: (i) => weights[i], words: rate }] : []),
  ];
  const describe = (weight) =>
    `${share(weight)}, ${words(weight)}${divisor > 0 ? `, ${rate(weight)} ${per}` : ""}`;
  return {
    total: measured.total,
    legend: `Callers are above what they call${facts.plugins.length ? "; plugins are green" : ""}. Click to zoom.`,
    colour: (node) => ownerColour(tree, node),
    describe: (node) => `${describe(measured.total[node])}; self ${share(measured.self[node])}`,
    describeMatches: (marked) => describe(tree.weightOf(marked, measured.total)),
    pluginColumns: columns("Total", measured.plugins.total),
    functionColumns: [
      ...columns("Self", measured.functions.self),
      columns("Total", measured.functions.total)[0],
    ],
  };
}

function diffView() {
  const [before, after] = [tree.measure(0, 0), tree.measure(1, 1)];
  const change = (weight) => signedAmount(facts.mode, weight);
  // A self weight is a difference of totals, and has their rounding.
  const difference = (group, kind, i) => {
    const [was, is] = [before[group], after[group]];
    const moved = is[kind][i] - was[kind][i];
    return Math.abs(moved) > ROUNDING * (was.total[i] + is.total[i]) ? moved : 0;
  };
  const columns = (head, group, kind) => [
    { head: `${head} change`, value: (i) => difference(group, kind, i), words: change },
    { head: "before", value: (i) => before[group][kind][i], words },
    { head: "after", value: (i) => after[group][kind][i], words },
  ];
  const describe = (was, is) =>
    `${change(is - was)}${facts.per ? ` ${facts.per}` : ""}: ${words(was)} to ${words(is)}`;
  return {
    total: [before, after][$("widths").control.value].total,
    legend: "Red grew and blue shrank. To see what vanished, set the widths to before.",
    colour: (node) => changeColour(before.total[node], after.total[node]),
    describe: (node) => describe(before.total[node], after.total[node]),
    describeMatches: (marked) =>
      describe(tree.weightOf(marked, before.total), tree.weightOf(marked, after.total)),
    pluginColumns: columns("Total", "plugins", "total"),
    functionColumns: [...columns("Self", "functions", "self"), columns("Total", "functions", "total")[0]],
  };
}

function showDetails(node) {
  const plugin = tree.pluginName(node);
  const details = d3.select($("details")).text("");
  details.append("b").text(tree.label(node));
  details.append("span").text(view.describe(node) + (plugin ? `; plugin ${plugin}` : ""));
}

function showFlame() {
  while (focus && !view.total[focus]) focus = tree.parent[focus];
  const colour = (node) => (!found ? view.colour(node) : found.nodes[node] ? "#e58af0" : "#e9ebee");
  drawFlame($("flame"), tree, view.total, focus, { colour, onZoom: zoom, onHover: showDetails });
  showDetails(focus);
  $("zoom-out").hidden = focus === 0;
}

function showTimeline() {
  const { windows } = facts;
  drawTimeline($("timeline"), series, windows, range, select);
  $("whole-range").hidden = !range;
  if (range)
    $("range").textContent =
      `Showing ${clock(windows[range[0]].start)} to ${clock(endOf(windows[range[1]]))}.`;
  else if (windows.length > 1) $("range").textContent = "Drag or click to select a time range.";
  else $("range").textContent = "Selecting a range takes two time windows, usually minutes; this has one.";
}

function showResults() {
  showFlame();
  $("matches").textContent = found ? `Matches: ${view.describeMatches(found.nodes)}` : "";
  const functions = d3.range(functionNames.length).filter((i) => !found || found.functions[i]);
  drawTable($("functions"), functionNames, functions, view.functionColumns, {
    subject: "Function",
    onPick: pick,
  });
  const plugins = d3.range(facts.plugins.length);
  drawTable($("plugins"), facts.plugins, plugins, view.pluginColumns, { subject: "Plugin", onPick: pick });
}

function zoom(node) {
  focus = node;
  showFlame();
}

function search(exactly) {
  found = $("search").value ? tree.search($("search").value, exactly) : null;
  showResults();
}

function pick(name) {
  $("search").value = name;
  search(true);
  $("search").scrollIntoView({ block: "nearest" });
}

function select(windows) {
  range = windows;
  view = facts.isDiff ? diffView() : profileView();
  $("legend").textContent = view.legend;
  if (series) showTimeline();
  showResults();
}

function onceIdle(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 120);
  };
}

document.title = $("title").textContent = facts.title;
if (tree.size === 1) facts.remarks.push("The profile holds no samples.");
d3.select($("remarks")).selectAll("div").data(facts.remarks).join("div").text(String);
$("counts").textContent = facts.counts ?? "";
$("timeline-title").textContent = series?.title ?? "";
$("timeline-section").hidden = !series;
$("plugins-section").hidden = facts.plugins.length === 0;
if (facts.isDiff) $("functions-title").textContent = "Functions that changed";
$("widths").hidden = !facts.isDiff;
document.querySelector("main").hidden = false;

$("search").oninput = onceIdle(() => search(false));
$("zoom-out").onclick = () => zoom(0);
$("whole-range").onclick = () => select(null);
$("widths").onchange = () => select(null);
$("flame").onmouseleave = () => showDetails(focus);
window.onresize = onceIdle(() => select(range));
select(null);
