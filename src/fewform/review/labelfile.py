"""The file of corrected sentences: JSON Lines that `train --labeled` reads."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from fewform.data.sentence import Sentence
from fewform.errors import InputError
from fewform.formats import jsonl
from fewform.formats.labelled import BY_RECORD
from fewform.formats.lines import read_lines
from fewform.formats.reading import TextFile
from fewform.review.marks import key_of
from fewform.runtime.output import replacing_text


class Entry(NamedTuple):
    line: int
    record: dict[str, Any]
    sentence: Sentence


class LabelFile:
    """It is read anew for each change, since its owner may be editing it too."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def as_labelled(self) -> list[TextFile]:
        return [TextFile(self.path, "jsonl")] if any(map(str.strip, self._lines())) else []

    def entries(self) -> dict[str, Entry]:
        """By each sentence's key."""
        return self._entries(self._lines())

    def put(self, key: str, record: dict[str, Any] | None) -> dict[str, Any] | None:
        """Adds or replaces one sentence, or with None removes it. Gives what it had been."""
        lines = self._lines()
        old = self._entries(lines).get(key)
        at = old.line - 1 if old else len(lines)
        lines[at : at + 1] = [json.dumps(record, ensure_ascii=False) + "\n"] if record else []
        with replacing_text(self.path) as stream:
            stream.write("".join(lines).encode())
        return old.record if old else None

    def _lines(self) -> list[str]:
        lines = read_lines(self.path, "utf-8") if self.path.exists() else ()
        return [line if line.endswith("\n") else line + "\n" for line in lines]

    def _entries(self, lines: list[str]) -> dict[str, Entry]:
        found = {}
        for number, record in jsonl.objects(enumerate(lines, 1), str(self.path)):
            try:
                for sentence in jsonl.sentences_in(record, number, (), BY_RECORD, False):
                    found[key_of(sentence)] = Entry(number, record, sentence)
            except InputError as error:
                raise InputError(str(error), self.path, number) from None
        return found
