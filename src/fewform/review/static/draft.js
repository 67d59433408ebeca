// A sentence while it is corrected. It knows nothing of the page.
// A piece is a token or a part of one, and a mark is a label on a stretch of pieces.

import { lettersOf } from "./dom.js";

export class Draft {
  constructor({ text, tokens, marks, unsure, position }, areTags) {
    this.characters = [...text];
    this.areTags = areTags;
    this.marks = marks.map(([start, end, label]) => ({ start, end, label }));
    this.pieces = tokens.map(([start, end], token) => ({ start, end, isUnsure: unsure.includes(token) }));
    const first = this.pieces[position ?? (areTags ? unsure[0] : 0)] ?? this.pieces[0];
    this.cutAt(this.marks.flatMap((mark) => [mark.start, mark.end]));
    this.select(this.pieces.findIndex((piece) => piece.start === first.start));
  }

  text(start, end) {
    return this.characters.slice(start, end).join("");
  }

  // `held` is the mark that is selected as a whole, whose edges then move with the selection.
  select(from, to = from, held = null) {
    const inside = (index) => Math.max(0, Math.min(index, this.pieces.length - 1));
    [this.from, this.to, this.held] = [inside(from), inside(to), held];
    [this.first, this.last] = [Math.min(this.from, this.to), Math.max(this.from, this.to)];
    [this.start, this.end] = [this.pieces[this.first].start, this.pieces[this.last].end];
  }

  markAt(index) {
    const piece = this.pieces[index];
    return this.marks.find((mark) => mark.start <= piece.start && piece.end <= mark.end);
  }

  hold(mark) {
    const first = this.pieces.findIndex((piece) => piece.start >= mark.start);
    this.select(first, this.pieces.findLastIndex((piece) => piece.end <= mark.end), this.areTags ? null : mark);
  }

  // To the next value, or among tags to the next unsure token.
  jump(step) {
    const stops = this.areTags ? this.pieces.filter((piece) => piece.isUnsure) : this.marks;
    const isAhead = (stop) => (this.held || this.areTags ? stop.start > this.start : stop.end > this.start);
    const next = step > 0 ? stops.find(isAhead) : stops.findLast((stop) => stop.start < this.start);
    if (next) this.hold(next);
  }

  // `base` is how the marks stood before, so that a neighbour grows back when a drag retreats.
  moveEdge(edge, index, base = this.others()) {
    const { label } = this.held;
    if (edge === "start") this.select(Math.min(index, this.last), this.last);
    else this.select(this.first, Math.max(index, this.first));
    this.marks = base;
    this.label(label);
  }

  // The marks as they would be without the held one, for `moveEdge`.
  others() {
    return this.marks.filter((mark) => mark !== this.held);
  }

  label(label) {
    this.clear();
    const stretches = this.areTags ? this.pieces.slice(this.first, this.last + 1) : [this];
    const added = stretches.map(({ start, end }) => ({ start, end, label }));
    this.marks = [...this.marks, ...added].sort((one, other) => one.start - other.start);
    if (this.areTags) this.select(this.last + 1);
    else this.hold(added[0]);
  }

  // What a mark has outside the selection stays.
  clear() {
    const [before, after] = [this.pieces[this.first - 1]?.end ?? 0, this.pieces[this.last + 1]?.start ?? Infinity];
    this.marks = this.marks
      .flatMap((mark) => [{ ...mark, end: Math.min(mark.end, before) }, { ...mark, start: Math.max(mark.start, after) }])
      .filter((mark) => mark.start < mark.end);
    this.held = null;
  }

  // So that a value can start or end inside a token.
  cutIntoLetters() {
    let offset = this.start;
    this.cutAt(lettersOf(this.text(this.start, this.end)).map((letter) => (offset += [...letter].length)));
    this.select(this.first);
  }

  cutAt(offsets) {
    this.pieces = this.pieces.flatMap((piece) => {
      const inner = new Set(offsets.filter((offset) => piece.start < offset && offset < piece.end));
      const edges = [piece.start, ...inner, piece.end];
      return edges.slice(1).map((end, index) => ({ ...piece, start: edges[index], end }));
    });
  }
}
