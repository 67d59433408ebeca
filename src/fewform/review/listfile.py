"""Adding words to a user's prototype file, and taking them out again, with all else kept."""

import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fewform.data.forms import canonical
from fewform.data.prototypes import Prototypes, checked_label
from fewform.errors import InputError, InputWarning, quoted
from fewform.formats import prototypes as prototype_format
from fewform.formats.lines import read_lines
from fewform.runtime.output import replacing_text


class ListFile:
    """The file is read anew for each change, since its owner may be editing it too."""

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> None:
        self.path, self.encoding, self._start = path, encoding, list[str]()

    def start_from(self, prototypes: Prototypes) -> None:
        """While the file is absent or has no labels, it is taken to end with these."""
        for label in prototypes.labels.values():
            head = label.name + {None: "", True: " (open)", False: " (closed)"}[label.is_open]
            words = list(map(prototype_format.written, label.words))
            self._start += [f"{head}: {' '.join(words)}\n"] * bool(
                words or label.is_open is not None
            )
            self._start += [f"{label.name} ({kind}): {value}\n" for kind, value in label.patterns]
            self._start += [
                f"{label.name} ({side}): {prototype_format.written(text)}\n"
                for side, text in label.cues
            ]
        if not self.parse(self._own_lines()).labels and (
            lost := _entries(prototypes) - _entries(self.parse(self._start))
        ):
            message = f"cannot hold the model's prototype {quoted(str(min(lost, key=str)[1]))}."
            raise InputError(f"{message} Give the list that it was trained with.", self.path)

    def lines(self) -> list[str]:
        lines = self._own_lines()
        if self.parse(lines).labels or not self._start:
            return lines
        return [*(line.rstrip("\r\n") + "\n" for line in lines), *self._start]

    def _own_lines(self) -> list[str]:
        return list(read_lines(self.path, self.encoding)) if Path(self.path).exists() else []

    def parse(self, lines: list[str]) -> Prototypes:
        numbered = enumerate((line.lstrip("\ufeff") for line in lines), 1)
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return prototype_format.parse(numbered, os.fspath(self.path))

    def put(self, entry: tuple[str, str], replaced: list[tuple[str, str]]) -> Callable[[], None]:
        """Writes a label's word in place of others. What it gives takes that back."""
        lines = before = self.lines()
        for old in set(replaced) - {entry}:
            lines = self.without_word(lines, *old)
        self.write(after := self.with_word(lines, *entry))

        def take_back() -> None:
            if (lines := self.lines()) == after:
                return self.write(before)
            lines = self.without_word(lines, *entry)
            for old in replaced:
                lines = self.with_word(lines, *old)
            return self.write(lines)

        return take_back

    def with_word(self, lines: list[str], label: str, word: str) -> list[str]:
        """The word goes at the end of the label's line, or else on a new line."""
        label, before = checked_label(label), self.parse(lines)
        wanted = _entries(before) | {(label, canonical(word))}
        if wanted == _entries(before):
            return lines
        ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        closed = [line if line.endswith(("\n", "\r")) else line + ending for line in lines]
        spelt = prototype_format.written(word)
        edits = [[*closed, f"{label}: {spelt}{ending}"]]
        if label in before.labels and (numbers := before.labels[label].words.values()):
            at = max(numbers) - 1
            text = lines[at].rstrip()
            edits.insert(
                0, [*lines[:at], f"{text} {spelt}{lines[at][len(text) :]}", *lines[at + 1 :]]
            )
        # Commas and the like can change how a line is read, so each edit is read back.
        for edit in edits:
            if _entries(self.parse(edit)) == wanted:
                return edit
        raise InputError(f"{quoted(word)} cannot be written under {label}. Skip it.")

    def without_word(self, lines: list[str], label: str, word: str) -> list[str]:
        """A line that held nothing else goes too."""
        before, word = self.parse(lines), canonical(word)
        if (label, word) not in _entries(before):
            return lines
        at, wanted = before.labels[label].words[word] - 1, _entries(before) - {(label, word)}
        line, spelt = canonical(lines[at]), re.escape(prototype_format.written(word))
        patterns = rf"[,;]?[ \t]*{spelt}", rf"{spelt}[,;][ \t]*"
        places = (one for pattern in patterns for one in re.finditer(pattern, line))
        for shorter in [[], *([line[: one.start()] + line[one.end() :]] for one in places)]:
            edit = [*lines[:at], *shorter, *lines[at + 1 :]]
            with suppress(InputError):
                if _entries(self.parse(edit)) == wanted:
                    return edit
        raise InputError(f"remove {quoted(word)} from {label} by hand.", self.path, at + 1)

    def lacking(self, prototypes: Prototypes) -> list[str]:
        """Those of their entries that the file has under no label."""
        own = {entry for _, entry in _entries(self.parse(self.lines()))}
        return sorted({str(entry) for _, entry in _entries(prototypes) if entry not in own})

    def write(self, lines: list[str]) -> None:
        try:
            content = "".join(lines).encode(self.encoding)
        except UnicodeEncodeError:
            raise InputError(
                f"{self.encoding} cannot hold this. Save it as UTF-8.", self.path
            ) from None
        with replacing_text(self.path) as stream:
            stream.write(content)


def _entries(prototypes: Prototypes) -> set[tuple[str, object]]:
    labels = prototypes.labels.values()
    return {(label.name, entry) for label in labels for entry in label.entries()}
