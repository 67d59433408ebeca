"use strict";

// The user's text only ever enters the page as text nodes.
const LABEL_KEYS = "1234567890abcdefghijklmopqrtvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const byId = (id) => document.getElementById(id);
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
let state = { labels: [], question: null };
let busy = false;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// By most of its letters. The browser would go by the first, which may begin a foreign name.
function direction(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

function showQuestion(question) {
  byId("word").textContent = question ? question.word : "No more words to ask about";
  byId("guess").replaceChildren(question ? `Seen ${plural(question.count, "time")}. ` : "");
  if (question?.guess) {
    const sure = `, ${percent(question.confidence, 0)} sure.`;
    byId("guess").append("The guess is ", element("bdi", question.guess), sure);
  } else if (question) {
    byId("guess").append("There are no labels yet: press n to name one.");
  }
  byId("contexts").replaceChildren(...(question?.contexts ?? []).map(([before, word, after]) => {
    const line = element("li", before, element("mark", word), after);
    line.dir = direction(line.textContent);
    return line;
  }));
  const similar = (question?.similar ?? []).flatMap((word) => [" ", element("bdi", word)]);
  byId("similar").replaceChildren(similar.length ? "Words like it:" : "", ...similar);
}

function showChanges(last) {
  if (!last) return;
  const [before, word, after] = last.action;
  byId("action").replaceChildren(before, element("bdi", word), after);
  byId("summary").textContent = last.changes
    ? `${plural(last.words, "word")} changed label: ${percent(last.share, 1)} of the text.`
    : "";
  byId("changes").replaceChildren(...(last.changes ?? []).map(([moved, from, to]) => element(
    "tr",
    element("td", element("bdi", moved)),
    element("td", element("bdi", from), " → ", element("bdi", to)),
  )));
}

function show() {
  const { question, labels } = state;
  byId("answers").textContent = `${plural(state.answers ?? 0, "answer")} saved`;
  byId("error").hidden = !state.error;
  byId("error").textContent = state.error ?? "";
  showQuestion(question);
  showChanges(state.last);
  byId("labels").replaceChildren(...labels.map((label, position) => {
    const key = LABEL_KEYS[position];
    const button = element("button", ...(key ? [element("kbd", key), " "] : []), element("bdi", label));
    button.classList.toggle("guess", label === question?.guess);
    button.disabled = !question;
    button.onclick = () => answer(label);
    return button;
  }));
  byId("accept").disabled = !question?.guess;
  byId("skip").disabled = byId("new").disabled = !question;
  byId("undo").disabled = !state.canUndo;
}

// A key pressed before the next word shows is dropped: it was not meant for that word.
async function send(path, body) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(path, body && post);
    if (!response.ok) throw new Error(response.statusText);
    state = await response.json();
  } catch {
    state.error = "fewform review does not answer. Earlier answers are saved; start it again to go on.";
  }
  show();
  busy = false;
  document.body.ariaBusy = "false";
}

function answer(label) {
  if (state.question && label) send("answer", { word: state.question.word, label });
}

byId("accept").onclick = () => answer(state.question.guess);
byId("skip").onclick = () => send("skip", { word: state.question.word });
byId("undo").onclick = () => send("undo", {});

// After a click, Enter still means "accept" and not "press that button again".
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  const field = byId("new");
  if (event.target === field) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    if (event.key === "Enter") answer(field.value.trim());
    field.value = "";
    field.blur();
  } else if (event.key === "n") {
    field.focus();
  } else if (event.key === "Enter" && event.target.tagName !== "BUTTON") {
    byId("accept").click();
  } else if (event.key === "s" || event.key === "u") {
    byId(event.key === "s" ? "skip" : "undo").click();
  } else if (event.key.length === 1 && LABEL_KEYS.includes(event.key)) {
    answer(state.labels[LABEL_KEYS.indexOf(event.key)]);
  } else {
    return;
  }
  event.preventDefault();
});

send("state");
