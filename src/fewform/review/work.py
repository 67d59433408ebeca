"""The files that hold a review's work from one sitting to the next, beside its prototype list."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from fewform.errors import InputError
from fewform.formats.reading import TextFile
from fewform.model.base import Refinable
from fewform.review.labelfile import LabelFile
from fewform.runtime.output import replacing

LIST, CORRECTIONS, _NOTES = ".list.txt", ".labeled.jsonl", ".review.json"


def beside(model: Path, ending: str) -> Path:
    return model.with_name(model.name.removesuffix(".model") + ending)


class Work:
    """`earlier` are labelled files that are only read."""

    def __init__(
        self, model: Path, corrections: Path | None = None, earlier: Sequence[TextFile] = ()
    ) -> None:
        self.model, self.earlier = model, list(earlier)
        self.corrections = LabelFile(corrections or beside(model, CORRECTIONS))
        self.backup: Path | None = None
        self._written: bytes | None = None
        self._notes = beside(self.corrections.path.with_name(model.name), _NOTES)
        notes: Any = {}
        try:
            if self._notes.exists():
                notes = json.loads(self._notes.read_bytes())
            self.skipped = {(str(kind), str(key)) for kind, key in notes.get("skipped", ())}
            """The kind and the key of each question."""
            self.saved_from = str(notes.get("saved_from", ""))
            """Identifies the labelled data of the model that was saved last."""
        except (OSError, ValueError, TypeError, AttributeError):
            message = "cannot be read. Delete it: it only remembers what was skipped."
            raise InputError(message, self._notes) from None

    def set_skipped(self, question: tuple[str, str], is_skipped: bool) -> None:
        skipped = self.skipped | {question} if is_skipped else self.skipped - {question}
        self._write_notes(skipped)
        self.skipped = skipped

    def save(self, model: Refinable[Any], source: str) -> None:
        """A file in its place is first copied to a new name, unless this sitting wrote it."""
        if (old := self._model_bytes()) not in (None, self._written):
            names = (beside(self.model, f".before-{number}.model") for number in count(1))
            backup = next(name for name in names if not name.exists())
            with replacing(backup) as stream:
                stream.write(old or b"")
            with suppress(OSError):  # A private model stays private.
                shutil.copymode(self.model, backup)
            self.backup = backup
        model.save(self.model)
        self._written, self.saved_from = self._model_bytes(), source
        self._write_notes(self.skipped)

    def _model_bytes(self) -> bytes | None:
        try:
            return self.model.read_bytes() if self.model.is_file() else None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}.", self.model) from None

    def _write_notes(self, skipped: set[tuple[str, str]]) -> None:
        notes = {"skipped": sorted(skipped), "saved_from": self.saved_from}
        with replacing(self._notes) as stream:
            stream.write(json.dumps(notes).encode())
