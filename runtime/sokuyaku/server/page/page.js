// What every part of the page uses. Text goes in as text nodes, never as markup.
export const part = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A browser may refuse to store anything, and the page then only forgets.
export function remember(name, value) {
  try { localStorage.setItem(`sokuyaku.${name}`, JSON.stringify(value)); } catch {}
}

export function recall(name) {
  try { return JSON.parse(localStorage.getItem(`sokuyaku.${name}`)); } catch { return null; }
}
