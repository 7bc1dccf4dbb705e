// The translation: its sentences, the doubts about them, and other translations of the one that is chosen.
import { detectedIn, showProblem, translate } from "./api.js";
import { make, part } from "./page.js";

const [output, notes, alternatives, status, copy] = ["output", "notes", "alternatives", "status", "copy"].map(part);
const MOST_NOTES = 50, ALTERNATIVES = 5;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
let pending;

export const resultText = () => output.textContent;
export const isBusy = () => output.ariaBusy === "true";

export function setBusy(busy, isStale = busy) {
  output.ariaBusy = busy;
  output.classList.toggle("stale", isStale);
  status.textContent = busy ? "Translating…" : "";
  copy.disabled = isStale || !resultText();
  alternatives.hidePopover();
}

export function showResult(reply, fields) {
  const text = reply.translatedText, asked = { ...fields, source: detectedIn(reply) ?? fields.source };
  const places = locate(reply), nodes = document.createDocumentFragment(), items = [];
  let cursor = 0;
  for (const { start, end, source, warnings } of places) {
    const node = make("span", { className: "sentence", role: "button", tabIndex: -1 }, text.slice(start, end));
    const own = warnings.map(({ message }) => make("li", { onclick: () => node.focus() }, message));
    node.classList.toggle("doubtful", own.length > 0);
    node.title = warnings.map(({ message }) => message).join("\n");
    node.onclick = () => getSelection().isCollapsed && offerAlternatives(node, source, asked, own);
    nodes.append(text.slice(cursor, start), node);
    cursor = end;
    if (own.length) items.push(...own);
  }
  const placed = new Set(places.flatMap(({ warnings }) => warnings));
  const all = items.concat(reply.warnings.filter((one) => !placed.has(one)).map(({ message }) => make("li", {}, message)));
  output.replaceChildren(nodes, text.slice(cursor));
  output.lang = alternatives.lang = fields.target;
  notes.replaceChildren(...all.slice(0, MOST_NOTES));
  if (all.length > MOST_NOTES) notes.append(make("li", {}, `${all.length - MOST_NOTES} more are underlined.`));
  setBusy(false);
  if (places.length) status.textContent = "Click a sentence for other translations.";
}

// Where each sentence stands, and each doubtful stretch that no model read, in order.
function locate({ translatedText: text, segments = [], warnings }) {
  const bySegment = Map.groupBy(warnings, ({ segment }) => segment), places = [];
  let cursor = 0;
  segments.forEach(({ source, text: written }, index) => {
    const start = written ? text.indexOf(written, cursor) : -1;
    if (start >= 0) places.push({ start, end: (cursor = start + written.length), source, warnings: bySegment.get(index) ?? [] });
  });
  const offsets = [0]; // the server counts characters, and JavaScript halves of some
  if (bySegment.has(null)) for (const character of text) offsets.push(offsets.at(-1) + character.length);
  for (const warning of bySegment.get(null) ?? []) {
    places.push({ start: offsets[warning.span[0]], end: offsets[warning.span[1]], warnings: [warning] });
  }
  cursor = 0;
  return places.sort((a, b) => a.start - b.start).filter(({ start, end }) => start >= cursor && start < end && (cursor = end));
}

async function offerAlternatives(sentence, source, asked, ownNotes) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  let texts = [], first;
  try {
    if (source) first = await translate({ ...asked, q: source, alternatives: ALTERNATIVES }, signal);
  } catch (error) {
    return signal.aborted || showProblem(error);
  }
  if (!sentence.isConnected) return;
  if (first) texts = [first.translatedText, ...first.alternatives].filter((text) => text !== sentence.textContent);
  const choose = (text) => () => {
    sentence.textContent = text;
    for (const note of ownNotes) note.classList.add("reworded");
    alternatives.hidePopover();
    sentence.focus();
  };
  const buttons = texts.map((text) => make("button", { onclick: choose(text) }, text));
  const original = source ? [make("p", { lang: asked.source }, source)] : [];
  alternatives.replaceChildren(...original, ...buttons.length ? buttons : [make("p", { lang: "en" }, "There is no other translation.")]);
  sentence.focus(); // to which closing the list goes back
  alternatives.showPopover();
  const { left, top, bottom } = sentence.getBoundingClientRect(), { offsetWidth, offsetHeight } = alternatives;
  alternatives.style.left = `${Math.max(8, Math.min(left, innerWidth - offsetWidth - 8))}px`;
  alternatives.style.top = `${bottom + offsetHeight < innerHeight ? bottom + 4 : Math.max(8, top - offsetHeight - 4)}px`;
  buttons[0]?.focus();
}

function moveWithArrows(event, selector) {
  const all = [...event.currentTarget.querySelectorAll(selector)];
  if (!(event.key in STEPS) || event.shiftKey || !all.length) return;
  event.preventDefault();
  all.at((all.indexOf(event.target) + STEPS[event.key]) % all.length).focus();
}

alternatives.onkeydown = (event) => moveWithArrows(event, "button");
output.onkeydown = (event) => {
  moveWithArrows(event, ".sentence");
  if (event.target === output || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  event.target.click();
};
copy.onclick = async () => {
  try {
    await navigator.clipboard.writeText(resultText());
  } catch { // a page that comes over plain HTTP from another machine has no clipboard
    getSelection().selectAllChildren(output);
    document.execCommand("copy");
  }
  status.textContent = "Copied.";
};
