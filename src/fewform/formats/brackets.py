"""Penn brackets as treebanks hold them, and trees drawn for a terminal."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from fewform.data.sentence import Sentence
from fewform.data.trees import Constituent, Tree
from fewform.errors import InputError, quoted
from fewform.formats import psd
from fewform.formats.lines import Source, name_of, numbered_lines
from fewform.formats.names import extension_of
from fewform.formats.readable import printable

MAX_DEPTH = 5000

_TOKEN = re.compile(r"[()]|[^\s()]+")
_FUNCTION_TAGS = re.compile(r"(?<=[^-=])[-=].+")
_ROOTS = {"", "ROOT", "TOP", "S1", "VROOT"}
_NO_WORDS = {"-NONE-", "CODE", "ID"}
_COMMENT = re.compile(r"\s*(?:#|%%|;;|//|\*|<)")
_COMMENT_BLOCK, _END_OF_BLOCK = re.compile(r"\s*/~?\*"), re.compile(r"\*~?/")
# So many trees show whether a historical corpus has lemmas.
_TREES_SAMPLED = 100


class _Found(NamedTuple):
    line: int
    tree: Tree
    has_root_label: bool
    has_notes: bool
    """An ID or a CODE stands beside the sentence, as in the historical corpora."""


@dataclass
class _Open:
    line: int
    first: int
    place: int
    """Of its slot among the constituents."""
    texts: list[str] = field(default_factory=list)
    has_children: bool = False


def parse(lines: Iterable[tuple[int, str]], name: str | None = None) -> Iterator[tuple[int, Tree]]:
    """Each tree with its first line. Traces go, as do function tags; word tags stay whole."""
    found = _trees(_without_comment_blocks(lines, name), name)
    top = list(islice(found, 1))
    extension = extension_of(name or "")
    # A parser's output has a labelled root, and is plain whatever its file is called.
    is_historical = any(
        first.has_notes
        or (extension == ".psd" and not first.has_root_label)
        or any(one.label == "VERSION" for one in first.tree.constituents)
        for first in top
    )
    if is_historical:
        top += islice(found, _TREES_SAMPLED)
    sample = [one.tree for one in top]
    if not is_historical or (extension in (".mrg", ".ptb") and not psd.has_traces(sample)):
        yield from ((one.line, one.tree) for one in chain(top, found))
        return
    with_lemmas = psd.has_lemmas(sample)
    for one in chain(top, found):
        if (tree := psd.cleaned(one.tree, with_lemmas)).words:
            yield one.line, tree


def _without_comment_blocks(
    lines: Iterable[tuple[int, str]], name: str | None
) -> Iterator[tuple[int, str]]:
    """CorpusSearch's, from a line that begins /* or /~* to the one that closes it."""
    is_inside, first = False, 0
    for number, line in lines:
        if is_inside or (_COMMENT_BLOCK.match(line) and ")" not in line):
            is_inside = not _END_OF_BLOCK.search(line)
            first = first or number
        else:
            first = 0
            yield number, line
    if is_inside:
        raise InputError("this comment is not closed. End it with */.", name, first)


def _trees(lines: Iterable[tuple[int, str]], name: str | None) -> Iterator[_Found]:
    stack: list[_Open] = []
    words: list[str] = []
    tags: list[str] = []
    slots: list[Constituent | None] = []
    has_begun = has_notes = False
    for number, line in lines:
        if not stack and (_COMMENT.match(line) or not (has_begun or line.lstrip().startswith("("))):
            continue
        for token in _TOKEN.findall(line):
            top = stack[-1] if stack else None
            if token == "(" and not (top and top.texts[1:]):
                if len(stack) >= MAX_DEPTH:
                    message = f"nested deeper than the limit of {MAX_DEPTH:,}. Is a ) missing?"
                    raise InputError(message, name, number)
                if top:
                    top.has_children = True
                stack.append(_Open(number, len(words), len(slots)))
                slots.append(None)
                has_begun = True
            elif top is None:
                raise InputError(
                    f"found {quoted(token)} outside a tree. Check the brackets.", name, number
                )
            elif token != ")":
                if top.has_children or top.texts[1:]:
                    raise InputError(
                        f"found {quoted(token)} where only (TAG word) or (LABEL (...)) can stand. "
                        "Write a bracket inside a word as -LRB- or -RRB-.",
                        name,
                        number,
                    )
                top.texts.append(token)
            else:
                stack.pop()
                label = top.texts[0] if top.texts else ""
                if top.texts[1:]:
                    has_notes |= label in ("ID", "CODE") and len(stack) == 1
                    if label.upper() not in _NO_WORDS or (label == "ID" and len(stack) > 1):
                        tags.append(label)
                        words.append(top.texts[1])
                elif label.upper() == "ROOT" and stack and stack[-1].texts:
                    message = "this tree is not closed before the next begins. Add a ) to it."
                    raise InputError(message, name, stack[0].line)
                elif top.texts and not top.has_children:
                    raise InputError(f"({label}) needs both a tag and a word.", name, number)
                elif (
                    label and len(words) > top.first and (top.first or label.upper() not in _ROOTS)
                ):
                    slots[top.place] = Constituent(
                        _FUNCTION_TAGS.sub("", label), top.first, len(words)
                    )
                if not stack:
                    tree = Tree(words, tags, [slot for slot in slots if slot])
                    yield _Found(top.line, tree, label.upper() in _ROOTS - {""}, has_notes)
                    words, tags, slots, has_notes = [], [], [], False
    if stack:
        raise InputError(f"this tree lacks {len(stack)} closing bracket(s).", name, stack[0].line)


def read(path: Source, encoding: str) -> Iterator[Sentence]:
    """The words have no labels, so that a parser is not handed the answer."""
    for line, tree in parse(numbered_lines(path, encoding, any_end=True), name_of(path)):
        yield Sentence(list(tree.words), " ".join(tree.words), line=line, tree=tree)


def drawn(tree: Tree) -> str:
    """An outline, with a line for each constituent and each word."""
    steps, lines, indents = list(tree.walk()), ["ROOT" + "  (fallback)" * tree.fallback], [""]
    ends = [len(tree.words)]
    for step in steps:
        if step is None:
            indents.pop()
            ends.pop()
            continue
        is_last = (step + 1 if isinstance(step, int) else step.end) == ends[-1]
        text = f"{tree.tags[step]}  {tree.words[step]}" if isinstance(step, int) else step.label
        lines.append(indents[-1] + ("└─ " if is_last else "├─ ") + printable(text))
        if not isinstance(step, int):
            indents.append(indents[-1] + ("   " if is_last else "│  "))
            ends.append(step.end)
    return "\n".join(lines) + "\n\n" if tree.words else "\n"


def bits(tree: Tree) -> list[str]:
    """For each word, the brackets that open and close at it, around a * that stands for it."""
    found, opening = list[str](), ""
    for step in tree.walk():
        if step is None:
            found[-1] += ")"
        elif isinstance(step, int):
            found.append(f"{opening}({tree.tags[step]}*)")
            opening = ""
        else:
            opening += f"({step.label}"
    return found
