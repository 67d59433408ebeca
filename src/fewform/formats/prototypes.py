"""Prototype lists as people type them: `LABEL (open): word word word`."""

import os
import re
from collections.abc import Iterable, Mapping

from fewform.data.patterns import KINDS
from fewform.data.prototypes import Prototypes
from fewform.errors import InputError, quoted, warn
from fewform.formats.lines import FilePath, name_of, numbered_lines

PrototypeSource = FilePath | Mapping[str, Iterable[str]] | Prototypes

_MARKS = "|".join(["open", "closed", *KINDS])
_MARK = rf"(?:\s*+\(\s*+(?P<mark>{_MARKS})\s*+\)\s*+)?"
# A label may hold colons, so the colon that ends it is the first with a space after it.
_ENTRY = re.compile(rf"(?P<label>\S+?){_MARK}[:：](?:\s|$)", re.I)
_TIGHT_ENTRY = re.compile(rf"(?P<label>[^\s:：]+?){_MARK}\s*+[:：]", re.I)
_KEY = re.compile(rf"(?P<label>.*?){_MARK}", re.I | re.S)
_COMMENT = re.compile(rf"#(?:$|\s(?!\s*+\((?:{_MARKS})\)\s*+:))", re.I)
# A phrase is two or more words in quotes, which touch the first and the last.
_WORD = re.compile(r'["“]([^\s"“”]++(?:\s++[^\s"“”]++){1,50})["”]([,;]?)(?!\S)|(\S+)')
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
            listed = _words_in(words) if isinstance(words, str) else words
            prototypes.add(head["label"], listed, _mark(head))
    if not prototypes.labels:
        raise InputError("no labels. Write lines such as 'DET: the a an'.", prototypes.source)
    for label in prototypes.labels.values():
        if not label.words and not label.patterns:
            message = f"{label.name} has no words. Give it a few, or remove it."
            raise InputError(message, prototypes.source, label.line)
    return prototypes


def parse(lines: Iterable[tuple[int, str]], source: str | None = None) -> Prototypes:
    prototypes = Prototypes(source=source)
    for number, line in lines:
        line = line.strip()
        if not line or _COMMENT.match(line):
            continue
        entry = _ENTRY.match(line) or _TIGHT_ENTRY.match(line)
        if not entry:
            raise InputError(
                f"expected 'LABEL: word word', found {quoted(line)}. A label is one word, perhaps "
                "with a mark such as (open) or (suffix), and then a colon. "
                "A comment begins with '# '.",
                source,
                number,
            )
        words = _words_in(line[entry.end() :])
        if "#" in words[1:-1] and all(word.isalpha() for word in words if word != "#"):
            warn(
                "# and what follows are read as words. Give a comment its own line.", source, number
            )
        prototypes.add(entry["label"], words, _mark(entry), number)
    return prototypes


def _mark(match: re.Match[str]) -> str | None:
    return match["mark"] and match["mark"].lower()


def _words_in(line: str) -> list[str]:
    found = _WORD.findall(line)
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
