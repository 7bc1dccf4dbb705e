// The languages, the tone and the glossary, which the browser remembers.
import { part, recall, remember } from "./page.js";

const [source, target, formality, glossary] = ["source", "target", "formality", "glossary"].map(part);
const AUTO = "auto";

export class Choices {
  detected = null;

  constructor(languages, formalTargets, onChange) {
    Object.assign(this, { languages, formalTargets });
    const option = ({ name, code }) => new Option(name, code), byName = languages.toSorted((a, b) => a.name.localeCompare(b.name));
    const saved = recall("choices") ?? {}, spoken = navigator.languages.map((tag) => tag.split("-")[0]);
    const writable = new Set(languages.flatMap(({ targets }) => targets));
    source.replaceChildren(new Option("", AUTO), ...byName.filter(({ targets }) => targets.length).map(option));
    target.replaceChildren(...byName.filter(({ code }) => writable.has(code)).map(option));
    // The targets in the order of the user's liking. The first that the text is not already in is used.
    this.liked = [...new Set([...saved.liked ?? [], ...spoken, "en", ...writable])].filter((code) => writable.has(code));
    source.value = this.language(saved.source)?.targets.length ? saved.source : AUTO;
    formality.value = saved.formality ?? "polite";
    glossary.value = saved.glossary ?? "";
    this.settle();
    source.onchange = formality.onchange = glossary.oninput = () => { this.settle(); onChange(); };
    target.onchange = () => {
      if (target.value === source.value) source.value = AUTO;
      this.like(target.value);
      onChange();
    };
  }

  language = (code) => this.languages.find((language) => language.code === code);

  get from() { return source.value === AUTO ? this.detected : source.value; }

  targetFor = (from) => this.liked.find((code) => !from || this.language(from).targets.includes(code));

  // Whether the target had to change.
  follow(detected) {
    const before = target.value;
    this.detected = detected;
    this.settle();
    return target.value !== before;
  }

  // With `isTranslated`, the text is now in the old target.
  swap(isTranslated) {
    const [from, to] = [this.from ?? this.targetFor(target.value), target.value];
    if (!from || !this.language(to).targets.includes(from)) return false;
    if (source.value !== AUTO) source.value = to;
    else if (isTranslated) this.detected = to;
    this.like(from, to);
    return true;
  }

  like(...codes) {
    this.liked = [...new Set([...codes, ...this.liked])];
    this.settle();
  }

  settle() {
    target.value = this.targetFor(this.from) ?? this.liked[0];
    source.options[0].text = this.detected ? `${this.language(this.detected).name} (detected)` : "Detect language";
    part("formality-choice").hidden = !this.formalTargets.includes(target.value);
    remember("choices", { source: source.value, liked: this.liked, formality: formality.value, glossary: glossary.value });
  }

  fields(to = target.value) {
    const terms = glossary.value.split("\n").map((line) => line.split(/[=＝\t](.*)/).map((side) => side.trim()));
    return {
      source: source.value,
      target: to,
      formality: this.formalTargets.includes(to) ? formality.value : undefined,
      glossary: Object.fromEntries(terms.filter(([term]) => term).map(([term, other]) => [term, other || null])),
    };
  }
}
