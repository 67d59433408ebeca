"""Toolbox's interlinear texts. Guesses go in new fields after the linguist's own."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from fewform.data.sentence import Sentence
from fewform.errors import InputError
from fewform.formats.documents import Tiers, guesses_for, picked, sentence_of, stem_tag, unclear
from fewform.formats.lines import Source, name_of, read_lines

_FIELD = re.compile(r"\ufeff?\\(\S+)[ \t]?")
_OUTER_PUNCTUATION = re.compile(r"([\"“”«»(\[¿¡]*)(.*?\w.*?)([.,;:!?\"“”«»)\]…]*)")
_TEXT, _MORPHS, _TAGS = ("tx", "t", "text", "txt"), ("mb", "m", "mr", "morph"), ("ps", "p", "pos")
_GUESSED = "guess_tx", "guess_mb", "guess_ps"


@dataclass
class _Field:
    marker: str
    text: str
    line: int
    end: int
    """The number of its last line that is not blank."""


class Toolbox:
    def __init__(self, path: Source, encoding: str, chosen: Tiers) -> None:
        self._lines, self._encoding, self._name = (
            list(read_lines(path, encoding, any_end=True)),
            encoding,
            name_of(path),
        )
        fields: list[_Field] = []
        for number, line in enumerate(self._lines, 1):
            if match := _FIELD.match(line):
                fields.append(_Field(match[1], line[match.end() :].rstrip(), number, number))
            elif fields and line.strip():
                fields[-1].text, fields[-1].end = f"{fields[-1].text} {line.strip()}", number
        markers = list(dict.fromkeys(field.marker for field in fields))

        def marker(wanted: Sequence[str], usual: Sequence[str], option: str) -> str | None:
            found = picked(wanted, markers, "marker", self._name) or [
                m for m in markers if m.lower() in usual
            ]
            if found[1:] or (usual is _TEXT and not found):
                raise unclear(
                    "does not make clear which marker is meant", markers, self._name, option
                )
            return next(iter(found), None)

        text = marker(chosen.text, _TEXT, "--tier")
        morphs = marker([chosen.morphs] if chosen.morphs else [], _MORPHS, "--morph-tier")
        tags = marker([chosen.tags] if chosen.tags else [], _TAGS, "--tag-tier")
        # A line of text and the fields that follow it directly are aligned with each other.
        self._bundles: list[list[_Field]] = []
        for field in fields:
            if field.marker == text:
                self._bundles.append([field])
            elif (
                self._bundles
                and field.line == self._bundles[-1][-1].end + 1
                and field.marker not in ("ref", "id")
            ):
                self._bundles[-1].append(field)
        self.sentences = []
        for bundle in self._bundles:
            texts = {field.marker: field.text for field in reversed(bundle)}
            self.sentences.append(
                _sentence(bundle[0], texts.get(morphs or "", ""), texts.get(tags or "", ""))
            )

    def with_guesses(self, guessed: Sequence[Sentence]) -> bytes:
        """A guess may be wider than its word's column, so the words are written again above it."""
        from rich.cells import cell_len

        lines, ending = self._lines.copy(), "\r\n" if self._lines[0].endswith("\r\n") else "\n"
        for bundle, own, other in zip(self._bundles, self.sentences, guessed, strict=True):
            guesses, had = guesses_for(own, other), {field.marker for field in bundle}
            rows = [
                own.words,
                [" ".join(m for m, _ in g.morphs) for g in guesses],
                [g.tag for g in guesses],
            ]
            kept = [
                (m, row) for m, row in zip(_GUESSED, rows, strict=True) if any(row) and m not in had
            ]
            if not any(marker != _GUESSED[0] for marker, _ in kept):
                continue
            widths = [max(map(cell_len, column)) + 1 for column in zip(*rows, strict=True)]
            last = bundle[-1].end - 1
            lines[last] += "" if lines[last].endswith(("\n", "\r")) else ending
            for marker, row in kept:
                cells = (
                    cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True)
                )
                lines[last] += f"\\{marker} {''.join(cells).rstrip()}{ending}"
        try:
            return "".join(lines).encode(self._encoding)
        except UnicodeEncodeError:
            raise InputError(
                f"{self._encoding} cannot hold the guesses. Save it as UTF-8.", self._name
            ) from None


def _sentence(field: _Field, morph_line: str, tag_line: str) -> Sentence:
    tokens, morphs, tags = field.text.split(), morph_line.split(), tag_line.split()
    owners = _owners(field.text, morph_line)
    tag_owners = owners if len(tags) == len(morphs) else _owners(field.text, tag_line)
    by_token, tags_by_token = [list[str]() for _ in tokens], [list[str]() for _ in tokens]
    for found, items, places in (by_token, morphs, owners), (tags_by_token, tags, tag_owners):
        for item, place in zip(items, places, strict=False):
            found[place].append(item)
    words, labels, analyses = list[str](), list[str](), list[list[str]]()
    for token, own, own_tags in zip(tokens, by_token, tags_by_token, strict=True):
        match = _OUTER_PUNCTUATION.fullmatch(token) if len(token) < 200 else None
        before, word, after = match.groups() if match else ("", token, "")
        tag = stem_tag(own if len(own) == len(own_tags) else own_tags, own_tags)
        # Toolbox puts a star on what it could not parse.
        own = [] if any("*" in morph for morph in own) else re.findall(r"[^\s\-=]+", " ".join(own))
        own = [morph for morph in (morph.strip(before + after) for morph in own) if morph]
        words += *before, word, *after
        labels += *[""] * len(before), tag, *[""] * len(after)
        analyses += *[[]] * len(before), own, *[[]] * len(after)
    return sentence_of(words, labels, analyses, field.line, field.text)


def _owners(text: str, below: str) -> list[int]:
    """The word that each token of the line below belongs to: by hyphens, or else by columns."""
    size, owners, previous = len(text.split()), [-1], ""
    for token in below.split():
        owners.append(owners[-1] + (token[0] not in "-=" and previous[-1:] not in ("-", "=")))
        previous = token
    if not size or (owners[-1] == size - 1 and min(owners[1:]) == 0):
        return owners[1:] if size else []
    # Toolbox counts columns in bytes; editors that people use count characters.
    measures: list[Callable[[str], int]] = [len, lambda part: len(part.encode())]
    columns = [
        [
            list(accumulate(map(measure, re.findall(r"^\s*|\S+\s*", line))))[:-1]
            for line in (text, below)
        ]
        for measure in measures
    ]
    starts, places = max(columns, key=lambda pair: len(set(pair[0]) & set(pair[1])))
    return [max(bisect_right(starts, place) - 1, 0) for place in places]
