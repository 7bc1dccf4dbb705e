// Translates as the user types.
import { detectedIn, get, showProblem, translate } from "./api.js";
import { Choices } from "./choices.js";
import { acceptFiles } from "./files.js";
import { part } from "./page.js";
import { isBusy, resultText, setBusy, showResult } from "./result.js";

const input = part("input");
let choices, delay, pending, timer, translated, swapped;

async function update() {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController()), q = input.value;
  setBusy(true);
  try {
    if (!choices) await start();
    const ask = async (fields) => [await translate({ ...fields, q, segments: true }, signal), fields];
    let [reply, fields] = q.trim() ? await ask(choices.fields()) : [{ translatedText: "", warnings: [] }, choices.fields()];
    if (choices.follow(detectedIn(reply)) && q.trim()) [reply, fields] = await ask(choices.fields());
    translated = q;
    showProblem(null);
    showResult(reply, fields);
  } catch (error) {
    if (signal.aborted) return;
    translated = undefined;
    setBusy(false, true);
    showProblem(error);
  }
}

function updateSoon(event) {
  clearTimeout(timer);
  pending?.abort();
  setBusy(true);
  // What an input method is still composing is not yet the user's text.
  if (!event?.isComposing) timer = setTimeout(update, delay);
}

// Only a finished translation of the present text takes its place, and swapping back restores that text.
function swap() {
  const original = input.value, isTranslated = !isBusy() && translated === original && Boolean(resultText());
  const isBack = swapped?.translation === original;
  if (!choices?.swap(isTranslated || isBack)) return;
  if (isBack) input.value = swapped.original;
  else if (isTranslated) input.value = resultText();
  swapped = isTranslated && !isBack ? { original, translation: input.value } : undefined;
  update();
}

async function start() {
  const [languages, settings] = await Promise.all([get("languages"), get("frontend/settings")]);
  if (choices) return;
  choices = new Choices(languages, settings.formalTargets, updateSoon);
  delay = settings.frontendTimeout;
  acceptFiles(choices, settings);
}

input.oninput = updateSoon;
input.addEventListener("compositionend", updateSoon);
part("swap").onclick = swap;
part("retry").onclick = part("key").onchange = update;
update();
