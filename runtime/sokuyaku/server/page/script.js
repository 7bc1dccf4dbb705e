const [source, target, swap, input, output, alternatives, warnings, file, download, key] =
  ["source", "target", "swap", "input", "output", "alternatives", "warnings", "file", "download", "key"].map((id) => document.getElementById(id));
const [languages, settings] = await Promise.all(["languages", "frontend/settings"].map(async (path) => (await fetch(path)).json()));
const SHORT = 200; // characters; alternatives to a longer text would be slow, and too much to read
const MOST_WARNINGS = 50;
let pending, timer, detected;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const nameOf = (code) => languages.find((language) => language.code === code).name;

function warn(found) {
  const lines = found.slice(0, MOST_WARNINGS).map(({ line, code, message }) => `${line ? `Line ${line}, ` : ""}${code}: ${message}`);
  if (found.length > lines.length) lines.push(`And ${found.length - lines.length} more.`);
  warnings.replaceChildren(...lines.map((textContent) => element("li", { textContent })));
}

async function post(path, options) {
  const reply = await (await fetch(path, { method: "POST", ...options })).json();
  if (reply.error) throw new Error(reply.error);
  return reply;
}

function show(text, others) {
  output.textContent = text;
  alternatives.replaceChildren(...others.map((other) => element("button", {
    textContent: other, onclick: () => show(other, others.map((one) => one === other ? text : one)),
  })));
}

async function translate() {
  pending?.abort();
  const { signal } = (pending = new AbortController()), q = input.value;
  try {
    const body = JSON.stringify({ q, source: source.value, target: target.value, alternatives: q.length > SHORT ? 0 : 3, api_key: key.value });
    const reply = q ? await post("translate", { body, signal, headers: { "Content-Type": "application/json" } }) : {};
    detected = reply.detectedLanguage?.confidence ? reply.detectedLanguage.language : null;
    source.options[0].text = detected ? `Detected: ${nameOf(detected)}` : "Detect the language";
    output.lang = target.value;
    show(reply.translatedText ?? "", reply.alternatives ?? []);
    warn(reply.warnings ?? []);
  } catch (error) {
    if (signal.aborted) return;
    show("", []);
    warn([{ code: "error", message: error.message }]);
  }
}

async function upload(chosen) {
  if (!chosen) return;
  const body = new FormData();
  for (const [name, value] of Object.entries({ file: chosen, source: source.value, target: target.value, api_key: key.value })) body.set(name, value);
  download.removeAttribute("href");
  Object.assign(download, { hidden: false, textContent: `Translating ${chosen.name}…` });
  try {
    const reply = await post("translate_file", { body });
    Object.assign(download, { href: reply.translatedFileUrl, textContent: `Download the translation of ${chosen.name}` });
    warn(reply.warnings);
  } catch (error) {
    download.hidden = true;
    warn([{ code: "error", message: error.message }]);
  }
  file.value = "";
}

source.append(new Option("Detect the language", "auto"), ...languages.map(({ name, code }) => new Option(name, code)));
target.append(...languages.map(({ name, code }) => new Option(name, code)));
target.value = settings.language.target.code;
file.accept = settings.supportedFilesFormat.join();
key.hidden = !settings.keyRequired;
input.oninput = () => { clearTimeout(timer); timer = setTimeout(translate, settings.frontendTimeout); };
source.onchange = target.onchange = key.onchange = translate;
swap.onclick = () => {
  const from = source.value === "auto" ? detected : source.value;
  const other = from && from !== target.value ? from : languages.find(({ code }) => code !== target.value).code;
  if (from !== target.value) source.value = target.value;
  target.value = other;
  input.value = output.textContent || input.value;
  translate();
};
file.onchange = () => upload(file.files[0]);
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) event.preventDefault();
  upload(event.dataTransfer.files[0]);
};
translate();
