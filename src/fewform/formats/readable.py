"""`word/LABEL`, a sequence a line, for people to read."""

import re
from collections.abc import Sequence

from fewform.data.sentence import Sentence

# Colours of the 256-colour palette that can be read on light and on dark backgrounds.
_COLOURS = (33, 166, 34, 170, 37, 136, 161, 99, 65, 203, 31, 130, 71, 133, 244, 100, 168)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Escapes the characters that a terminal would take for commands."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def endings(labels: Sequence[str], coloured: bool) -> dict[str, str]:
    """What follows a word of each label."""
    if not coloured:
        return {label: f"/{label}" for label in labels}
    return {
        label: f"\x1b[38;5;{_COLOURS[position % len(_COLOURS)]}m/{label}\x1b[0m"
        for position, label in enumerate(labels)
    }


def render(sentence: Sentence, ending: dict[str, str]) -> str:
    words = sentence.words if sentence.text.isprintable() else map(printable, sentence.words)
    return " ".join(map(str.__add__, words, map(ending.__getitem__, sentence.labels or ()))) + "\n"
