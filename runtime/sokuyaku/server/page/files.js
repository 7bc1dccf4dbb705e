// Files, each in a row of its own. They go to the server one at a time.
import { detectedIn, get, request, showProblem, translateFile } from "./api.js";
import { make, part } from "./page.js";

const POLL_MILLISECONDS = 300, MOST_NOTES = 200;
let queue = Promise.resolve();

export function acceptFiles(choices, settings) {
  const add = (files) => [...files].forEach((file) => new Row(file, choices, settings).start());
  const input = part("file"), { classList } = document.body;
  input.accept = settings.supportedFilesFormat.join();
  input.onchange = () => { add(input.files); input.value = ""; };
  part("choose").onclick = () => input.click();
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dragging");
  };
  document.ondragleave = () => classList.remove("dragging");
  document.ondrop = (event) => {
    classList.remove("dragging");
    if (event.dataTransfer.files.length) event.preventDefault();
    add(event.dataTransfer.files);
  };
}

class Row {
  constructor(file, choices, { maxBytes }) {
    Object.assign(this, { file, choices, maxBytes, state: make("div", { className: "state" }), stop: new AbortController() });
    const remove = make("button", { ariaLabel: `Remove ${file.name}`, onclick: () => this.remove() }, "✕");
    this.node = make("li", {}, make("b", {}, file.name), remove, this.state);
    part("files").append(this.node);
    this.node.scrollIntoView({ block: "nearest" });
  }

  remove() {
    this.stop.abort();
    URL.revokeObjectURL(this.address);
    this.node.remove();
    part("choose").focus();
  }

  start() {
    const fields = this.choices.fields();
    this.state.replaceChildren("Waiting…");
    queue = queue.then(() => this.translate(fields)).catch((error) => {
      if (error.needsKey) showProblem(error);
      this.state.replaceChildren(make("span", { className: "failure" }, error.message), " ", make("button", { onclick: () => this.start() }, "Try again"));
    });
  }

  async translate(fields, mayTurn = fields.source === "auto") {
    if (this.file.size > this.maxBytes) throw new Error(`It is over this server's limit of ${this.maxBytes / 1e6} MB.`);
    if (!this.file.size) throw new Error("It is empty.");
    const job = crypto.getRandomValues(new Uint32Array(4)).join("-"), bar = make("progress", { ariaLabel: `Translating ${this.file.name}` });
    const polling = setInterval(async () => {
      const { done, found } = await get(`progress/${job}`).catch(() => ({}));
      if (found) bar.value = done / found;
    }, POLL_MILLISECONDS);
    this.state.replaceChildren(bar);
    try {
      await this.finish(await translateFile({ ...fields, file: this.file, job }, this.stop.signal), fields);
    } catch (error) {
      // It may be in the target's language already. A table then fails at its header, before anything is detected.
      const other = mayTurn && error.reply && !error.needsKey && this.choices.targetFor(fields.target);
      if (!other) throw error;
      await this.translate(this.choices.fields(other), false).catch((second) => { throw detectedIn(error.reply) ? second : error; });
    } finally {
      clearInterval(polling);
    }
  }

  // It is fetched at once, so that its link here never expires.
  async finish(reply, { source, target }) {
    const response = await request(`download_file/${reply.translatedFileUrl.split("/").at(-1)}`);
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const names = [detectedIn(reply) ?? source, target].map((code) => this.choices.language(code)?.name);
    this.address = URL.createObjectURL(await response.blob());
    const route = names[0] ? names.join(" to ") : "It has no text to translate";
    this.state.replaceChildren(make("a", { href: this.address, download }, `Download ${download}`), ` ${route}.`);
    const { warnings } = reply, note = ({ line, key, message }) => make("li", {}, `${key || `Line ${line}`}: ${message}`);
    if (!warnings.length) return;
    const summary = make("summary", {}, `${warnings.length} ${warnings.length > 1 ? "places" : "place"} to check`);
    this.state.append(make("details", {}, summary, make("ul", {}, ...warnings.slice(0, MOST_NOTES).map(note))));
  }
}
