"""A sequence a line, for people to read."""

import re
from collections.abc import Sequence

from fewform.data.sentence import Sentence

# Colours of the 256-colour palette that can be read on light and on dark backgrounds.
_COLOURS = (33, 166, 34, 170, 37, 136, 161, 99, 65, 203, 31, 130, 71, 133, 244, 100, 168)
_LINE_WIDTH = 100
_ON_ONE_LINE = str.maketrans(dict.fromkeys("\r\n\u2028\u2029", " "))
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str, keeps_spacing: bool = False) -> str:
    """Escapes the characters that a terminal would take for commands."""

    def escape(match: re.Match[str]) -> str:
        return match[0] if keeps_spacing and match[0].isspace() else f"\\x{ord(match[0]):02x}"

    return _CONTROL.sub(escape, text)


def painted(text: str, position: int, coloured: bool) -> str:
    """In the colour of the label at `position`."""
    return f"\x1b[38;5;{_COLOURS[position % len(_COLOURS)]}m{text}\x1b[0m" if coloured else text


def endings(labels: Sequence[str], coloured: bool) -> dict[str, str]:
    """What follows a word of each label."""
    return {label: painted(f"/{label}", i, coloured) for i, label in enumerate(labels)}


def tagged(sentence: Sentence, ending: dict[str, str]) -> str:
    words = sentence.words if sentence.text.isprintable() else map(printable, sentence.words)
    return " ".join(map(str.__add__, words, map(ending.__getitem__, sentence.labels or ()))) + "\n"


def bracketed(sentence: Sentence, labels: Sequence[str], coloured: bool) -> str:
    """The record on one line, with each field as `[LABEL value]`."""
    text, pieces, done = sentence.text.translate(_ON_ONE_LINE), [], 0
    for label, value, start, end, _ in sentence.spans:
        pieces.append(printable(text[done : start - sentence.start]))
        shown = f"[{label} {printable(value.translate(_ON_ONE_LINE))}]"
        pieces.append(painted(shown, labels.index(label), coloured))
        done = end - sentence.start
    return "".join([*pieces, printable(text[done:]), "\n"])


def segmented(sentence: Sentence, joiner: str) -> str:
    """The text as it was, with `joiner` between morphs."""
    text, pieces, done = sentence.text, list[str](), 0
    for word, analysis in zip(sentence.words, sentence.analyses or (), strict=True):
        start = text.find(word, done)
        pieces += text[done:start], joiner.join(analysis.morphs)
        done = start + len(word)
    return "".join([*pieces, text[done:], "\n"])


def interlinear(rows: Sequence[Sequence[str]]) -> str:
    """Each row on a line, with the cells of a word below each other. Long rows are folded."""
    from rich.cells import cell_len

    blocks: list[list[str]] = []
    used = _LINE_WIDTH
    for column in zip(*rows, strict=True):
        cells = list(map(printable, column))
        width = max(map(cell_len, cells)) + 2
        if used + width > _LINE_WIDTH:
            blocks.append([""] * len(rows))
            used = 0
        for row, cell in enumerate(cells):
            blocks[-1][row] += cell + " " * (width - cell_len(cell))
        used += width
    return "".join("\n".join(map(str.rstrip, block)) + "\n\n" for block in blocks)
