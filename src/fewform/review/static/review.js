// The page: it keeps the server's state, and hands keys and clicks to the question's editor.
//
// An editor has `nodes`, `choose(label)`, `current()` and `accept()`. It may have `draw()`,
// `press(key, withShift)`, `used()`, `remove()` and `letters()`.

import { request } from "./api.js";
import { byId, element, isolated, redraw, tinted } from "./dom.js";
import { LABEL_KEYS, keyOf } from "./keys.js";
import { showPanel } from "./panel.js";
import { search } from "./search.js";
import { sentenceEditor } from "./sentence.js";
import { cutEditor, wordEditor } from "./word.js";

const MILLISECONDS_BETWEEN_POLLS = 500;
const BUTTON_KEYS = { Enter: "accept", s: "skip", u: "undo", x: "letters", Delete: "remove", Backspace: "remove" };
const FIELD_KEYS = { n: "new", f: "query" };

let state = { turn: 0, labels: [] };
let editor = {};
let sending = null;
let isSaving = false;
// What the last action met, and what keeps the server from answering at all.
let [refusal, outage] = ["", ""];

const labels = () => [...new Set([...state.labels, ...(editor.used?.() ?? [])])];

function editorFor({ question, layer }) {
  if (!question) return { nodes: [element("h1", { id: "word" }, "Nothing more to ask about")] };
  const make = question.kind === "sentence" ? sentenceEditor : layer === "morphs" ? cutEditor : wordEditor;
  return make(question, { layer, labels, send, changed: showControls });
}

function labelButton(label, position) {
  const key = LABEL_KEYS[position];
  const button = element("button", { disabled: !editor.choose, onclick: () => editor.choose(label) });
  button.append(...(key ? [element("kbd", {}, key), " "] : []), isolated(label));
  button.classList.toggle("guess", label === editor.current?.());
  return state.layer === "morphs" ? button : tinted(button, position);
}

function showControls() {
  redraw("labels", [labels(), editor.current?.(), !editor.choose], () => labels().map(labelButton));
  byId("accept").disabled = !(editor.accept || (editor.choose && byId("new").value.trim()));
  byId("skip").disabled = byId("new").disabled = !state.question;
  byId("undo").disabled = !state.last;
  byId("remove").hidden = !editor.remove;
  byId("letters").hidden = !editor.letters;
  byId("naming").hidden = state.layer === "morphs";
  byId("save").disabled = isSaving || state.saved;
  byId("save").textContent = isSaving ? "Saving…" : state.saved ? "Model saved" : "Save the model";
  byId("status").textContent = state.learning ? "Relearning…" : "";
  const problem = state.problem && `Your answers are saved, but the model cannot relearn: ${state.problem}`;
  const message = outage || [refusal, problem].filter(Boolean).join(" ");
  if (byId("error").textContent !== message) byId("error").textContent = message;
  byId("error").hidden = !message;
}

// A question stays as the user has edited it until the turn changes.
function show(next) {
  if (next.turn < state.turn) return;
  const isNew = next.turn !== state.turn;
  state = next;
  if (isNew) {
    editor = editorFor(state);
    editor.draw?.();
    byId("question").replaceChildren(...editor.nodes);
    byId("question").scrollTop = 0;
  }
  showPanel(state);
}

async function post(path, body) {
  try {
    const next = await request(path, body);
    refusal = next.error ?? "";
    show(next);
  } catch (error) {
    refusal = error.message;
  }
}

// An answer given before the next question shows is dropped: it was not meant for that question.
function send(path, body = {}) {
  if (sending) return;
  document.body.setAttribute("aria-busy", true);
  sending = post(path, { turn: state.turn, ...body }).then(() => {
    sending = null;
    document.body.setAttribute("aria-busy", false);
    showControls();
  });
}

async function poll() {
  try {
    const next = await request("state");
    outage = "";
    if (!sending) show(next);
  } catch (error) {
    outage = error.message;
  }
  showControls();
  setTimeout(poll, MILLISECONDS_BETWEEN_POLLS);
}

// Gives whether a label had been typed. One that differs from a known one only in case is that one.
function chooseTyped() {
  const typed = byId("new").value.trim().replace(/\s+/g, "_");
  const twin = labels().find((label) => label.toLowerCase() === typed.toLowerCase());
  byId("new").value = "";
  if (typed) editor.choose(labels().includes(typed) ? typed : twin ?? typed);
  return Boolean(typed);
}

const ACTIONS = {
  accept() {
    if (!chooseTyped() || state.question.kind === "sentence") editor.accept?.();
  },
  skip: () => send("skip"),
  // It waits for an answer that is on its way, since that is the one to take back.
  async undo() {
    while (sending) await sending;
    if (state.last) send("undo");
  },
  remove: () => editor.remove?.(),
  letters: () => editor.letters?.(),
  async save() {
    isSaving = true;
    showControls();
    await post("save", {});
    isSaving = false;
    showControls();
  },
};

function find() {
  search(byId("query").value, state.sequence, send).catch((error) => (refusal = error.message));
}

function pressInField(field, key) {
  if (key !== "Enter" && key !== "Escape") return false;
  field.blur();
  if (key === "Escape") field.value = "";
  if (field.id === "new") chooseTyped();
  else find();
  return true;
}

// Gives whether the key meant anything.
function press(event) {
  const [key, { target }] = [keyOf(event), event];
  if (target.matches("input")) return pressInField(target, event.key);
  if (target.matches("select") || (target.matches("button") && (key === "Enter" || key === " "))) return false;
  if (editor.press?.(key, event.shiftKey)) return true;
  if (event.repeat) return false;
  const label = labels()[LABEL_KEYS.indexOf(key)];
  if (key in BUTTON_KEYS) ACTIONS[BUTTON_KEYS[key]]();
  else if (key in FIELD_KEYS) byId(FIELD_KEYS[key]).focus();
  else if (label) editor.choose?.(label);
  else return false;
  return true;
}

for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = action;
byId("new").oninput = showControls;
byId("kind").onchange = ({ target }) => {
  send("prefer", { kind: target.value });
  target.blur();
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // After a click, Enter still means "accept" and not "press that button again".
  if (event.detail) button?.blur();
  // The second half of a double click would answer a question that the user has not seen.
  if (event.detail > 1 && button && !button.matches(".gap")) event.stopPropagation();
}, { capture: true });

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (press(event)) event.preventDefault();
});

poll();
