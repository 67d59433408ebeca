"""Penn brackets as treebanks hold them, and trees drawn for a terminal."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fewform.data.sentence import Sentence
from fewform.data.trees import Constituent, Tree
from fewform.errors import InputError, quoted
from fewform.formats.lines import Source, name_of, numbered_lines
from fewform.formats.readable import printable

MAX_DEPTH = 5000

_TOKEN = re.compile(r"[()]|[^\s()]+")
_FUNCTION_TAGS = re.compile(r"(?<=[^-=])[-=].+")
_ROOTS = {"", "ROOT", "TOP", "S1", "VROOT"}
_NO_WORDS = {"-NONE-", "CODE", "ID"}
_COMMENT = re.compile(r"\s*(?:#|%%|;;|//|\*|<)")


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
    stack: list[_Open] = []
    words: list[str] = []
    tags: list[str] = []
    slots: list[Constituent | None] = []
    has_begun = False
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
                    yield top.line, Tree(words, tags, [slot for slot in slots if slot])
                    words, tags, slots = [], [], []
    if stack:
        raise InputError(f"this tree lacks {len(stack)} closing bracket(s).", name, stack[0].line)


def read(path: Source, encoding: str) -> Iterator[Sentence]:
    """The words have no labels, so that a parser is not handed the answer."""
    for line, tree in parse(numbered_lines(path, encoding), name_of(path)):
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
