// Answering about one word: by its label, or by cutting it between its letters.

import { direction, element, inContext, isolated, lettersOf, percent, plural } from "./dom.js";
import { stepOf } from "./keys.js";

const JOINER = "+";

function about({ count, guess, confidence, contexts, similar }) {
  const sure = confidence === null ? "." : `, ${percent(confidence, 0)} sure.`;
  const verdict = guess ? ["The guess is ", isolated(guess), sure] : ["There is no guess yet. Press n to name a label."];
  const others = similar.flatMap((word) => [" ", isolated(word)]);
  return [
    element("p", { id: "guess", className: "soft" }, `Seen ${plural(count, "time")}. `, ...verdict),
    element("ul", { id: "contexts" }, ...contexts.map((context) => inContext("li", context))),
    element("p", { id: "similar", className: "soft" }, others.length ? "Words like it:" : "", ...others),
  ];
}

export function wordEditor(question, { send }) {
  const choose = (label) => send("answer", { word: question.word, label });
  return {
    nodes: [element("h1", { id: "word" }, isolated(question.word)), ...about(question)],
    current: () => question.guess,
    choose,
    accept: question.guess ? () => choose(question.guess) : null,
  };
}

export function cutEditor(question, page) {
  const morphs = (question.guess || question.word).split(JOINER).map(lettersOf);
  const letters = morphs.flat();
  // Whether there is a cut after each letter but the last.
  const cuts = morphs.flatMap((own) => own.map((_, index) => index === own.length - 1)).slice(0, -1);
  const current = () => letters.map((letter, index) => letter + (cuts[index] ? JOINER : "")).join("");
  const gaps = cuts.map((_, index) => element("button", {
    className: "gap", tabIndex: -1, ariaLabel: `Cut after letter ${index + 1}`, onclick: () => toggle(index),
  }));
  const word = element("span", { id: "cuts", dir: direction(question.word) });
  word.append(...letters.flatMap((letter, index) => [element("span", {}, letter), gaps[index] ?? ""]));
  let selected = -1;

  function draw() {
    gaps.forEach((gap, index) => {
      gap.setAttribute("aria-pressed", cuts[index]);
      gap.classList.toggle("selected", index === selected);
    });
  }

  function toggle(index) {
    selected = index;
    cuts[index] = !cuts[index];
    draw();
    page.changed();
  }

  function press(key) {
    const step = stepOf(key, word.dir);
    if (step) selected = Math.min(Math.max(selected + step, 0), gaps.length - 1);
    if (key === " " && selected >= 0) toggle(selected);
    draw();
    return Boolean(step) || key === " ";
  }

  const { choose } = wordEditor(question, page);
  const help = "Click between letters to cut or join them, or use ← → and Space.";
  return {
    nodes: [element("h1", { id: "word" }, word), element("p", { className: "soft" }, help), ...about(question)],
    draw,
    press,
    current,
    choose,
    accept: () => choose(current()),
  };
}
