// What the page says around the question: progress, files, and what the last answers changed.

import { byId, element, isolated, percent, plural, redraw } from "./dom.js";

const FILES = {
  corrections: "Corrections, for train --labeled",
  list: "Words, for train --prototypes",
  model: "The model, once saved",
  backup: "The model as it was before",
};

const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));

function lastStep(last) {
  if (!last) return ["Each answer is saved at once."];
  return [last.answer === null ? "Skipped" : isolated(last.answer), ": ", isolated(last.name)];
}

export function showPanel({ answers, last, progress, files, changes, notices, sequence, kind }) {
  byId("answers").textContent = `${plural(answers, "answer")} saved`;
  byId("choosing").hidden = !sequence;
  byId("sequences").textContent = `${sequence}s`;
  if (document.activeElement !== byId("kind")) byId("kind").value = kind;
  redraw("action", last, () => [last ? "Last, " : "", ...lastStep(last)]);
  redraw("notices", notices, () => notices.map((notice) => element("li", {}, notice)));
  redraw("progress", progress, () => progress.map(({ label, right, of }) => (
    row(isolated(label), element("meter", { max: of, value: right }), `${right} of ${of}`)
  )));
  redraw("files", files, () => Object.entries(FILES).filter(([name]) => files[name]).flatMap(([name, title]) => (
    [element("dt", {}, title), element("dd", {}, isolated(files[name]))]
  )));
  if (!changes) return;
  byId("summary").textContent = `${plural(changes.words, "word")} changed label: ${percent(changes.share, 1)} of the text.`;
  redraw("changes", changes, () => changes.examples.map(([word, from, to]) => (
    row(isolated(word), [isolated(from), " → ", isolated(to)])
  )));
}
