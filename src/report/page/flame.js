// The flame graph. The library gets only the frames that are wide enough to see, anew at each zoom.

const NARROWEST_PIXELS = 1.5;
const MOST_FRAMES = 5000;
const ROW_PIXELS = 20;

// The nodes under `focus` that weigh at least `least`, or null when they are too many to draw.
function visibleNodes(tree, total, focus, least) {
  const nodes = [];
  for (let node = focus + 1; node < tree.end[focus]; node = total[node] >= least ? node + 1 : tree.end[node])
    if (total[node] >= least && nodes.push(node) > MOST_FRAMES) return null;
  return nodes;
}

function visibleFrames(tree, total, focus, width) {
  let nodes = total[focus] > 0 ? null : [];
  for (let pixels = NARROWEST_PIXELS; !nodes; pixels *= 1.5)
    nodes = visibleNodes(tree, total, focus, (total[focus] * pixels) / width);
  const frames = new Map();
  const add = (node, value) => {
    frames.set(node, { node, value, name: tree.label(node), children: [] });
    frames.get(tree.parent[node])?.children.push(frames.get(node));
  };
  const callers = [];
  for (let node = focus; node >= 0; node = tree.parent[node]) callers.unshift(node);
  for (const node of callers) add(node, total[focus]);
  for (const node of nodes) add(node, total[node]);
  return frames.get(0);
}

// A frame has room only for the telling part of a name: no package, and a module only before an address.
function caption(tree, node) {
  const [label, module] = [tree.label(node), tree.module(node)];
  const isFileName = /\.(so[.\d]*|dll|exe|dylib)$/.test(module);
  if (module.includes(".") && !isFileName) return label.slice(module.lastIndexOf(".") + 1);
  const method = module ? label.slice(module.length + 1) : label;
  return /^(0x\w+)?$/.test(method) ? label : method;
}

function drawFlame(element, tree, total, focus, { colour, onZoom, onHover }) {
  const width = element.clientWidth;
  const chart = flamegraph
    .default()
    .width(width)
    .cellHeight(ROW_PIXELS)
    .inverted(true)
    .transitionDuration(0)
    .sort((a, b) => b.data.value - a.data.value)
    .setLabelHandler((frame) => frame.data.name)
    .setColorMapper((frame) => colour(frame.data.node))
    .onClick((frame) => onZoom(frame.data.node))
    .onHover((frame) => onHover(frame.data.node));
  const scrolled = element.scrollTop;
  element.replaceChildren();
  const holder = d3.select(element).append("div");
  holder.datum(visibleFrames(tree, total, focus, width)).call(chart);
  // The library animates new frames whatever the duration, which stutters with thousands of them.
  holder
    .selectAll("rect")
    .interrupt()
    .attr("width", ({ x0, x1 }) => (x1 - x0) * width);
  holder
    .selectAll(".d3-flame-graph-label")
    .interrupt()
    .text((frame) => caption(tree, frame.data.node));
  holder.select("svg").attr("height", (holder.datum().height + 1) * ROW_PIXELS);
  element.scrollTop = scrolled;
}

const shade = (text) =>
  [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 1009, 7) / 1009;

// Threads are grey, plugins green and the rest warm, with one hue for each module.
function ownerColour(tree, node) {
  if (tree.parent[node] <= 0) return "#d5dae0";
  const plugin = tree.pluginName(node);
  const hue = plugin ? 95 + 70 * shade(plugin) : 12 + 40 * shade(tree.module(node));
  return d3.hsl(hue, plugin ? 0.55 : 0.92, 0.68 + 0.12 * shade(tree.label(node))).formatRgb();
}

function changeColour(before, after) {
  const change = (after - before) / (Math.max(before, after) || 1);
  return d3.interpolateRgb("#e4e6e9", change > 0 ? "#f4695c" : "#5c9cf0")(Math.abs(change));
}
