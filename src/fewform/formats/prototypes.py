"""Prototype lists as people type them: `LABEL (open): word word word`."""

import os
import re
from collections.abc import Iterable, Mapping

from fewform.data.patterns import KINDS
from fewform.data.prototypes import SIDES, Prototypes
from fewform.errors import InputError, quoted, warn
from fewform.formats.lines import FilePath, name_of, numbered_lines

PrototypeSource = FilePath | Mapping[str, Iterable[str]] | Prototypes

_MARKS = "|".join(["open", "closed", *KINDS, *SIDES])
_MARK = rf"(?:\s*+\(\s*+(?P<mark>{_MARKS})\s*+\)\s*+)?"
# A label may hold colons, so the colon that ends it is the first with a space after it.
_ENTRY = re.compile(rf"(?P<label>\S+?){_MARK}[:：](?:\s|$)", re.I)
_TIGHT_ENTRY = re.compile(rf"(?P<label>[^\s:：]+?){_MARK}\s*+[:：]", re.I)
# An expression may hold a colon and a space of its own.
_REGEX_ENTRY = re.compile(r"(?P<label>[^\s:：]+?)\s*+\(\s*+(?P<mark>regex)\s*+\)\s*+[:：]", re.I)
_KEY = re.compile(rf"(?P<label>.*?){_MARK}", re.I | re.S)
_COMMENT = re.compile(rf"#(?:$|\s(?!\s*+\((?:{_MARKS})\)\s*+:))", re.I)
# Quotes touch the first and the last word of a phrase. A word keeps an inner pair of its own.
_QUOTED = r'[^\s"“”]++(?:\s++[^\s"“”]++){0,50}|["“][^\s"“”]++["”]'
_WORD = re.compile(rf'["“]({_QUOTED})["”]([,;]?)(?!\S)|(\S+)')
_SEPARATORS = ",;，、،"
_LISTED = re.compile(rf"(?<=[^\W\d])[{_SEPARATORS}](?=[^\W\d])")


def load(source: PrototypeSource, encoding: str = "utf-8") -> Prototypes:
    """Reads a file, or a mapping such as `{"NOUN (open)": ["time", "way"]}`."""
    if isinstance(source, Prototypes):
        return source
    if isinstance(source, str | os.PathLike):
        prototypes = parse(numbered_lines(source, encoding, any_end=True), name_of(source))
    else:
        prototypes = Prototypes()
        for key, words in source.items():
            head = _KEY.fullmatch(key)
            assert head
            listed = _listed(words, _mark(head)) if isinstance(words, str) else words
            prototypes.add(head["label"], listed, _mark(head))
    if not prototypes.labels:
        raise InputError("no labels. Write lines such as 'DET: the a an'.", prototypes.source)
    for label in prototypes.labels.values():
        if not label.entries():
            message = f"{label.name} has no words. Give it a few, or remove it."
            raise InputError(message, prototypes.source, label.line)
    return prototypes


def parse(lines: Iterable[tuple[int, str]], source: str | None = None) -> Prototypes:
    prototypes = Prototypes(source=source)
    for number, line in lines:
        line = line.strip()
        if not line or _COMMENT.match(line):
            continue
        entry = _REGEX_ENTRY.match(line) or _ENTRY.match(line) or _TIGHT_ENTRY.match(line)
        if not entry:
            raise InputError(
                f"expected 'LABEL: word word', found {quoted(line)}. A label is one word, perhaps "
                "with a mark such as (open) or (suffix), and then a colon. "
                "A comment begins with '# '.",
                source,
                number,
            )
        words = _listed(line[entry.end() :].lstrip(), _mark(entry))
        if "#" in words[1:-1] and all(word.isalpha() for word in words if word != "#"):
            warn(
                "# and what follows are read as words. Give a comment its own line.", source, number
            )
        prototypes.add(entry["label"], words, _mark(entry), number)
    return prototypes


def written(word: str) -> str:
    """A word or phrase as a list must spell it."""
    return word if _listed(word, None) == [word] else f'"{word}"'


def _mark(match: re.Match[str]) -> str | None:
    return match["mark"] and match["mark"].lower()


def _listed(line: str, mark: str | None) -> list[str]:
    if mark == "regex":
        return [line]
    found = _WORD.findall(line)
    if len(found) == 1 and found[0][0]:
        return [" ".join(found[0][0].split())]
    return _without_separators([w or " ".join(phrase.split()) + end for phrase, end, w in found])


def _without_separators(words: list[str]) -> list[str]:
    """Reads `a, b, c` and `a,b,c` as three words, and leaves `, ;` and `1,300` alone."""
    if len(words) == 1:
        return _LISTED.split(words[0])
    if all(len(word) > 1 and word[-1] in _SEPARATORS for word in words[:-1]) and any(
        map(str.isalnum, "".join(words[:-1]))
    ):
        return [word[:-1] if word[1:] and word[-1] in _SEPARATORS else word for word in words]
    return words
