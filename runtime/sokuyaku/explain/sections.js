// Fills each section of the page from the explanation, and removes those that this model has no part for.
const part = (id) => document.getElementById(id);
const data = JSON.parse(part("data").textContent, (_, value) => value?.floats === undefined ? value : unpack(value));
const source = data.source_tokens, arrays = data.arrays;
const ATTENTION = "encoder.layers.0.self_attention", FEED_FORWARD = "encoder.layers.0.feed_forward";

function drawTokens(section) {
  section.append(make("div", { class: "row tight" }, source.map((token, at) => make("div", { class: "token" }, token, make("small", {}, String(data.source_ids[at]))))));
}

function drawVectors(section, rows) {
  const peak = usualPeak(rows);
  section.append(make("div", { class: "wide" }, table(["", `${rows[0].length} numbers`], rows.map((row, at) => make("tr", {}, cell(source[at]), cell(strip(row, 900, peak)))))));
}

function drawWaves() {
  const rows = data.positions, column = (at) => rows.map((row) => row[at]);
  const turns = (at) => column(at).filter((value, step, all) => step && value * all[step - 1] < 0).length;
  const nearest = (wanted) => range(rows[0].length).reduce((best, at) => Math.abs(turns(at) - wanted) < Math.abs(turns(best) - wanted) ? at : best);
  const picked = [8, 4, 2, 1].map(nearest);
  part("wave-lines").append(chart(picked.map(column), { labels: picked.map((at) => `column ${at}`) }));
  part("wave-map").append(heatMap(rows, 500, 190, 1));
  (part("anchor").oninput = () => {
    const mark = +part("anchor").value;
    part("anchor-value").textContent = mark;
    for (const [id, vectors] of [["wave-likeness", rows], ["counter-likeness", range(rows.length).map((at) => [at])]]) {
      part(id).replaceChildren(part(id).firstChild, chart([vectors.map((vector) => dot(vector, vectors[mark]))], { mark, labels: ["dot product"] }));
    }
  })();
}

function drawBias(section) {
  section.append(chart(data.positions.map((head) => head[32]), { first: -32, axis: "distance", labels: data.positions.map((_, at) => `head ${at + 1}`) }));
}

function workHead(head, word) {
  const [queries, keys, values, scores, weights] = ["queries", "keys", "values", "scores", "weights"].map((name) => arrays[`${ATTENTION}.${name}`][head]);
  const query = queries[word], products = keys.map((key) => dot(query, key)), bias = arrays["encoder.position_bias"];
  const divisor = Math.sqrt(dot(products, products) / dot(scores[word], scores[word])), peaks = [usualPeak(keys), usualPeak(values)];
  const mixed = arrays[`${ATTENTION}.mixed`][word].slice(head * query.length, (head + 1) * query.length);
  const biased = (at) => bias ? [bias[head][word][at].toFixed(2)] : [];
  part("head-table").replaceChildren(
    make("p", {}, `The query of “${source[word]}”`, strip(query, 160)),
    table(["", "key", "query · key", `÷ ${+divisor.toFixed(2)}`, ...(bias ? ["+ bias"] : []), "softmax", "value", "weight × value"], [
      source.map((token, at) => make("tr", { class: at === word ? "chosen" : "" }, [
        token, strip(keys[at], 160, peaks[0]), products[at].toFixed(2), scores[word][at].toFixed(2), ...biased(at), bar(weights[word][at], 110),
        strip(values[at], 160, peaks[1]), strip(values[at].map((value) => value * weights[word][at]), 160, usualPeak([mixed])),
      ].map(cell))),
      make("tr", {}, make("th", { colspan: bias ? 7 : 6 }, "Their sum is this head's result"), cell(strip(mixed, 160))),
    ]));
}

function followWord(word) {
  const captions = {
    "encoder.input": "The token's vector, as it enters",
    [`${ATTENTION}.norm`]: "Norm", [`${ATTENTION}.mixed`]: "All the heads' results, side by side",
    [`${ATTENTION}.output`]: "Projected", [`${ATTENTION}.sum`]: "Residual: added to the token's vector",
    [`${FEED_FORWARD}.norm`]: "Norm", [`${FEED_FORWARD}.hidden`]: "Feed-forward: the hidden layer",
    [`${FEED_FORWARD}.output`]: "Projected back", [`${FEED_FORWARD}.sum`]: "Residual: added again",
  };
  // The arrays are in the order in which the model computes them, so a norm falls before or after its sum.
  part("after-head").replaceChildren(table(["", "", "numbers", "typical size"], Object.keys(arrays).filter((name) => name in captions).map((name) => {
    const vector = arrays[name][word];
    return make("tr", {}, [captions[name], strip(vector, 560), String(vector.length), Math.sqrt(dot(vector, vector) / vector.length).toFixed(2)].map(cell));
  })));
}

function drawHead() {
  const chosen = { head: 0, word: 0 }, heads = range(data.encoder_attention[0].length).map((at) => `Head ${at + 1}`);
  const setter = (name) => (at) => { chosen[name] = at; workHead(chosen.head, chosen.word); followWord(chosen.word); };
  part("head-choices").append(
    make("div", { class: "row tight" }, choices(source, Math.floor((source.length - 1) / 2), setter("word"))),
    make("div", { class: "row tight" }, choices(heads, 0, setter("head"))));
}

function drawAttention(section, layers, queries, keys) {
  const heads = layers[0].length, detail = make("div", { class: "row" });
  const mean = (maps) => maps[0].map((row, query) => row.map((_, key) => maps.reduce((sum, map) => sum + map[query][key], 0) / maps.length));
  const columns = heads + (heads > 1), maps = layers.flatMap((layer) => heads > 1 ? [...layer, mean(layer)] : layer);
  const headings = range(columns).map((at) => at < heads ? `head ${at + 1}` : "mean");
  const buttons = choices(maps.map((map) => heatMap(map, 56, 56, 1, INK)), maps.length - 1, (at) => {
    detail.replaceChildren(...[labelledMap, links].map((draw) => make("div", { class: "wide" }, draw(maps[at], queries, keys))));
  }, layers.flatMap((_, layer) => headings.map((heading) => `Layer ${layer + 1}, ${heading}`)));
  const grid = make("table", { class: "heads" },
    make("tr", {}, ["", ...headings].map((text) => make("th", {}, text))),
    layers.map((_, layer) => make("tr", {}, make("th", {}, `layer ${layer + 1}`), buttons.slice(layer * columns, (layer + 1) * columns).map(cell))));
  section.append(make("div", { class: "wide" }, grid), detail);
}

function drawCandidates(section) {
  section.append(make("div", { class: "row tight" }, data.candidates.map((likeliest, step) => {
    const written = data.target_tokens[step], listed = likeliest.some(([token]) => token === written);
    const rows = listed ? likeliest : [...likeliest, [written, Math.exp(data.log_probabilities[step])]];
    return make("div", { class: "step" }, make("div", { class: "quiet" }, `${step + 1}. after ${data.read_tokens[step]}`),
      make("table", {}, rows.map(([token, share]) => make("tr", { class: token === written ? "chosen" : "" }, cell(token), cell(bar(share, 50))))));
  })), make("p", {}, `The mean log probability of the marked tokens, under the length penalty, is the translation's score: ${data.score.toFixed(3)}.`));
}

for (const name of ["text", "translation"]) part(name).textContent = data[name];
part("model").textContent = `sokuyaku explain · ${data.model}`;
const isRelative = Boolean(arrays["encoder.position_bias"]);
for (const [id, applies, draw] of [
  ["tokens", true, drawTokens],
  ["embeddings", true, (section) => drawVectors(section, arrays["encoder.embeddings"])],
  ["waves", data.positions && !isRelative, drawWaves],
  ["bias", isRelative, drawBias],
  ["states", arrays["encoder.states"], (section) => drawVectors(section, arrays["encoder.states"])],
  ["head", data.encoder_attention, drawHead],
  ["encoder_attention", data.encoder_attention, (section) => drawAttention(section, data.encoder_attention, source, source)],
  ["decoder_attention", data.decoder_attention, (section) => drawAttention(section, data.decoder_attention, data.read_tokens, data.read_tokens)],
  ["cross_attention", data.cross_attention, (section) => drawAttention(section, data.cross_attention, data.target_tokens, source)],
  ["candidates", true, drawCandidates],
]) {
  if (applies) draw(part(id));
  else part(id).remove();
}
