// Building the page. The user's text only ever enters it as text nodes.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
// The golden angle keeps neighbouring labels' colours apart.
const DEGREES_BETWEEN_HUES = 137.5;

export const byId = (id) => document.getElementById(id);
export const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const isolated = (text) => element("bdi", {}, text);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// By most of its letters. The browser would go by the first, which may begin a foreign name.
export function direction(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

// Marks that take no room of their own stay on their letter.
export const lettersOf = (text) => text.match(/.\p{Mn}*/gsu) ?? [];

export function inContext(tag, [before, word, after]) {
  return element(tag, { dir: direction(before + word + after) }, before, element("mark", {}, word), after);
}

export function tinted(node, position) {
  node.classList.add("tinted");
  node.style.setProperty("--hue", 210 + position * DEGREES_BETWEEN_HUES);
  return node;
}

const drawn = new Map();

// Drawing what has not changed would take away the focus, or a click that has begun.
export function redraw(id, data, children) {
  const json = JSON.stringify(data);
  if (drawn.get(id) !== json) byId(id).replaceChildren(...children());
  drawn.set(id, json);
}
