// Correcting a sentence's tags or a record's values, by mouse and by keyboard.

import { direction, element, tinted } from "./dom.js";
import { Draft } from "./draft.js";
import { stepOf } from "./keys.js";

const HELP = {
  tags: "Click a word or use ← →, then choose its label. ↑ ↓ go to the unsure words, which are underlined.",
  fields: "Drag over words, then choose a label. Drag a value's edge to move it. "
    + "Keys: ← → go to a word and ↑ ↓ to a value. With Shift, ← → move its end and ↑ ↓ its start.",
};

export function sentenceEditor(question, { layer, labels, send, changed }) {
  const draft = new Draft(question, layer === "tags");
  const line = element("p", { id: "sentence", dir: direction(question.text) });
  const coloured = (node, label) => tinted(node, labels().indexOf(label));
  let drag = null;

  function part(className, index, ...children) {
    const node = element("span", { className }, ...children);
    node.dataset.index = index;
    return node;
  }

  function pieceAt(index) {
    const { start, end, isUnsure } = draft.pieces[index];
    const node = part("piece", index, draft.text(start, end));
    node.classList.toggle("unsure", isUnsure);
    node.classList.toggle("selected", draft.first <= index && index <= draft.last);
    return node;
  }

  function tagged(_, index) {
    const label = draft.markAt(index)?.label;
    const name = part("name", index, element("bdi", {}, label ?? "?"));
    return part("token", index, pieceAt(index), label ? coloured(name, label) : name);
  }

  function withValues() {
    const nodes = document.createDocumentFragment();
    let value = null;
    draft.pieces.forEach((piece, index) => {
      const mark = draft.markAt(index);
      (value ?? nodes).append(draft.text(draft.pieces[index - 1]?.end ?? 0, piece.start));
      if (!mark) return nodes.append(pieceAt(index));
      if (!value) nodes.append((value = coloured(element("span", { className: "value" }, part("grip start", index)), mark.label)));
      value.append(pieceAt(index));
      if (index + 1 < draft.pieces.length && draft.markAt(index + 1) === mark) return;
      value.append(part("name", index, element("bdi", {}, mark.label)), part("grip end", index));
      value = null;
    });
    return [nodes];
  }

  function draw() {
    line.replaceChildren(...(draft.areTags ? draft.pieces.map(tagged) : withValues()));
  }

  function edit(change) {
    change();
    draw();
    changed();
    line.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  }

  const partUnder = (event) => document.elementFromPoint(event.clientX, event.clientY)?.closest("#sentence [data-index]");

  line.onpointerdown = (event) => {
    const target = partUnder(event);
    if (!target || event.button) return;
    const index = Number(target.dataset.index);
    const edge = ["start", "end"].find((name) => target.classList.contains(name));
    const mark = draft.markAt(index);
    line.setPointerCapture(event.pointerId);
    edit(() => {
      if (event.shiftKey) draft.select(draft.from, index);
      // A second click on a value selects the one word.
      else if (mark && (edge || mark !== draft.held)) draft.hold(mark);
      else draft.select(index);
    });
    drag = { from: index, to: index, edge, others: draft.others() };
  };
  line.onpointermove = (event) => {
    const target = drag && partUnder(event);
    if (!target?.matches(".piece, .token, .token *") || Number(target.dataset.index) === drag.to) return;
    drag.to = Number(target.dataset.index);
    edit(() => (drag.edge ? draft.moveEdge(drag.edge, drag.to, drag.others) : draft.select(drag.from, drag.to)));
  };
  line.onpointerup = line.onpointercancel = () => (drag = null);

  function press(key, withShift) {
    const along = stepOf(key, line.dir);
    const across = { ArrowDown: 1, ArrowUp: -1 }[key] ?? 0;
    if (!along && !across) return false;
    edit(() => {
      if (!withShift && along) draft.select(along > 0 ? draft.last + 1 : draft.first - 1);
      else if (!withShift) draft.jump(across);
      else if (!draft.held) draft.select(draft.from + across, draft.to + along);
      else if (along) draft.moveEdge("end", draft.last + along);
      else draft.moveEdge("start", draft.first + across);
    });
    return true;
  }

  return {
    draw,
    nodes: [line, element("p", { className: "soft" }, HELP[layer])],
    press,
    used: () => draft.marks.map((mark) => mark.label),
    current: () => draft.markAt(draft.first)?.label,
    choose: (label) => edit(() => draft.label(label)),
    remove: () => edit(() => draft.clear()),
    letters: draft.areTags ? null : () => edit(() => draft.cutIntoLetters()),
    accept: () => send("correct", { marks: draft.marks.map(({ start, end, label }) => [start, end, label]) }),
  };
}
