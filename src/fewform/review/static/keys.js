// Which key is which, whatever the keyboard's script and Caps Lock.

const LETTERS = "abcdeghijklmopqrtvwyz";
export const LABEL_KEYS = [..."1234567890", ...LETTERS, ...LETTERS.toUpperCase()];

// A letter is a capital with Shift alone. One of another script counts by its place.
export function keyOf(event) {
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const key = /^[a-z\d]$/i.test(event.key) ? event.key : place;
  if (!key) return event.key;
  return event.shiftKey ? key.toUpperCase() : key.toLowerCase();
}

// 1 for the arrow that points along the text, -1 for the other, and 0 for any other key.
export function stepOf(key, direction) {
  return ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0) * (direction === "rtl" ? -1 : 1);
}
