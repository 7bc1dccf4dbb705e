// Ways to draw numbers. All text goes in as text nodes, never as markup.
"use strict";
const INK = [91, 75, 196], WARM = [199, 62, 46], COOL = [42, 102, 192];
const LINE_COLOURS = ["#c73e2e", "#d98a00", "#1f8a5b", "#2a66c0", "#5b4bc4", "#b0489b", "#5b6678", "#00909e"];
const SVG_TAGS = ["svg", "text", "line", "polyline", "rect", "title"];

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(3));
  return node;
}

const range = (count) => [...Array(count).keys()];
const dot = (left, right) => left.reduce((sum, value, at) => sum + value * right[at], 0);
const ruler = Object.assign(make("canvas").getContext("2d"), { font: "14px system-ui, sans-serif" });
const widest = (texts) => Math.ceil(Math.max(...texts.map((text) => ruler.measureText(text).width))) + 10;
const cell = (content) => make("td", {}, content);
const table = (headings, rows) => make("table", {}, make("tr", {}, headings.map((text) => make("th", { class: "left" }, text))), rows);
const bar = (share, width) => [make("span", { class: "bar", style: `width:${share * width}px` }), `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`];

function unpack({ shape, floats }) {
  const nest = (flat, [size, ...rest]) => rest.length ? range(size).map((at) => nest(flat.subarray(at * flat.length / size, (at + 1) * flat.length / size), rest)) : [...flat];
  return nest(new Float32Array(Uint8Array.from(atob(floats), (letter) => letter.charCodeAt(0)).buffer), shape);
}

// A few huge values would wash out the rest, so the scale ends near the top, not at it.
function usualPeak(rows) {
  const sizes = rows.flat().map(Math.abs).sort((a, b) => a - b);
  return sizes[Math.floor(sizes.length * 0.98)] || sizes.at(-1) || 1;
}

function heatMap(rows, width, height, peak = usualPeak(rows), positive = WARM) {
  const canvas = make("canvas", { width: rows[0].length, height: rows.length, style: `width:${width}px;height:${height}px` });
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((value, at) => image.data.set([...(value < 0 ? COOL : positive), Math.abs(value) / peak * 255], 4 * at));
  canvas.getContext("2d").putImageData(image, 0, 0);
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    canvas.title = rows[Math.floor(offsetY / height * rows.length)]?.[Math.floor(offsetX / width * rows[0].length)]?.toFixed(3) ?? "";
  };
  return canvas;
}

const strip = (vector, width, peak) => heatMap([vector], width, 18, peak);

function chart(series, { first = 0, axis = "position", labels = [], mark } = {}) {
  const low = Math.min(0, ...series.flat()), high = Math.max(...series.flat(), low + 1e-6), last = series[0].length - 1;
  const x = (at) => 44 + at / last * 440, y = (value) => 170 - (value - low) / (high - low) * 146;
  const note = (left, top, text, anchor, style = "") => make("text", { x: left, y: top, class: "small", "text-anchor": anchor, style }, String(text));
  return make("svg", { width: 500, height: 196, viewBox: "0 0 500 196" },
    make("line", { x1: x(0), x2: x(last), y1: y(0), y2: y(0), stroke: "#c9d0dc" }),
    mark === undefined ? [] : make("line", { x1: x(mark), x2: x(mark), y1: 24, y2: 170, stroke: "#8a94a6", "stroke-dasharray": 4 }),
    series.map((values, at) => make("polyline", { points: values.map((value, step) => `${x(step)},${y(value)}`).join(" "), fill: "none", stroke: LINE_COLOURS[at % 8], "stroke-width": 2 })),
    labels.map((text, at) => note(44 + at * 440 / labels.length, 12, text, "start", `fill:${LINE_COLOURS[at % 8]}`)),
    [low, high].map((value) => note(38, y(value) + 4, +value.toPrecision(3), "end")),
    note(x(0), 190, first, "middle"), note(x(last), 190, first + last, "middle"), note(x(last / 2), 190, axis, "middle"));
}

// Queries on the left, keys on the right, and a line for each weight. Pointing at a word leaves only its lines.
function links(weights, queries, keys) {
  const height = 26 * Math.max(queries.length, keys.length), y = (at, all) => (at + 0.5) * height / all.length;
  const left = widest(queries), right = left + 156, width = right + widest(keys);
  const lines = weights.flatMap((row, query) => row.flatMap((weight, key) => weight < 0.01 ? [] : [{
    ends: [query, key], weight,
    node: make("line", { x1: left + 6, x2: right - 6, y1: y(query, queries), y2: y(key, keys), stroke: `rgb(${INK})`, "stroke-width": 1 + 3 * weight, opacity: weight }),
  }]));
  function light(side, at) {
    const shown = lines.filter(({ ends }) => at === null || ends[side] === at);
    for (const line of lines) line.node.style.display = "none";
    for (const line of shown) line.node.style.display = "";
    for (const word of words.flat()) word.classList.remove("lit");
    if (at === null) return;
    words[side][at].classList.add("lit");
    for (const { ends, weight } of shown) if (weight > 0.2) words[1 - side][ends[1 - side]].classList.add("lit");
  }
  const words = [queries, keys].map((all, side) => all.map((text, at) => make("text", {
    x: side ? right : left, y: y(at, all) + 5, "text-anchor": side ? "start" : "end", onmouseenter: () => light(side, at), onmouseleave: () => light(side, null),
  }, text)));
  return make("svg", { class: "links", width, height, viewBox: `0 0 ${width} ${height}` }, lines.map(({ node }) => node), words);
}

function labelledMap(weights, queries, keys) {
  const size = Math.max(18, Math.min(26, 520 / keys.length)), left = widest(queries), top = widest(keys);
  const width = left + size * keys.length + 2, height = top + size * queries.length + 2;
  return make("svg", { class: "map", width, height, viewBox: `0 0 ${width} ${height}` },
    queries.map((text, at) => make("text", { x: left - 6, y: top + (at + 0.7) * size, "text-anchor": "end" }, text)),
    keys.map((text, at) => make("text", { transform: `translate(${left + (at + 0.5) * size + 5},${top - 6}) rotate(-90)` }, text)),
    weights.map((row, query) => row.map((weight, key) => make("rect",
      { x: left + key * size, y: top + query * size, width: size, height: size, fill: `rgba(${INK},${weight})`, stroke: "#eef0f5" },
      make("title", {}, `${queries[query]} → ${keys[key]}: ${(weight * 100).toFixed(1)}%`)))));
}

// Buttons of which one is pressed. The first press is `first`'s.
function choices(contents, first, choose, names = contents) {
  const buttons = contents.map((content, at) => make("button", { "aria-label": names[at], onclick() {
    buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === at));
    choose(at);
  } }, content));
  buttons[first].click();
  return buttons;
}
