"""The files of one call, each with the options that describe it."""

import codecs
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from fewform.formats.names import DOCUMENT_FORMATS, FORMATS_USING, RECORD_FORMATS, format_of

if TYPE_CHECKING:
    from fewform.data.prototypes import Prototypes
    from fewform.formats.reading import TextFile

_RAW_FORMATS = "text", *RECORD_FORMATS
_XML_FORMATS = ("eaf", "flextext")
# Each option that describes files, and what it needs among them.
_NEEDS = {
    "input_format": "text to read",
    "columns": "a table, JSON or a linguist's file as text",
    "morph_tier": "a file of ELAN or Toolbox",
    "tag_tier": "a file of FLEx, ELAN or Toolbox",
    "tag_column": "CoNLL-U to read, or tags to write as CoNLL-U",
    "tokenized": "text to read, other than a linguist's file",
    "unit": "raw text to split, without --tokenized",
    "word_characters": "raw text to split, without --tokenized",
}


def refuse(given: Mapping[str, Any], name: str, needs: str) -> None:
    """Ends the call if the option was given. The caller knows that it would have no effect."""
    for option in click.get_current_context().command.params:
        if option.name == name and given.get(name) not in (None, False, (), option.default):
            raise click.UsageError(f"{' or '.join(option.opts)} needs {needs}. Leave it out.")


class Encodings(NamedTuple):
    """What `--encoding NAME` and `--encoding FILE=NAME` say."""

    of_text: str | None
    by_file: dict[str, str]

    @classmethod
    def parse(cls, values: Iterable[str]) -> "Encodings":
        found: dict[str, str] = {}
        for value in values:
            path, _, name = value.rpartition("=")
            try:
                codecs.lookup(name)
            except LookupError:
                message = f"{name!r} is no encoding. Try utf-16 or cp1252."
                raise click.BadParameter(message, param_hint="--encoding") from None
            if found.setdefault(path and _identity(path), name) != name:
                message = f"{path or 'the text'} has two. Give each file its own, as FILE=NAME."
                raise click.BadParameter(message, param_hint="--encoding")
        return cls(found.pop("", None), found)

    def of(self, path: str, is_text: bool) -> str:
        return self.by_file.get(_identity(path)) or (is_text and self.of_text) or "utf-8"


class Files:
    """Made before any work, inside `reporting`. It refuses an option that no file can use.

    `text` is what --input-format, --column and --encoding describe, and `also_text` takes only the
    encoding. `others` go by their names and are UTF-8. `used` names the options that take effect
    in some other way, such as settings that a model keeps.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        text: Sequence[str],
        others: Iterable[str | None] = (),
        *,
        also_text: Sequence[str] = (),
        used: Collection[str] = (),
    ) -> None:
        self._given, self._encodings = given, Encodings.parse(given["encoding"])
        self._text = set(map(_identity, text))
        self._encoded = self._text | set(map(_identity, also_text))
        self._some_have_columns = bool(given.get("columns")) and any(
            self._described(path, is_text=True).has_columns for path in text
        )
        texts, named = self.text(text), list(map(self._named, [*also_text, *filter(None, others)]))
        used = {*used}.union(*map(self._used_by_text, texts), *map(_used_by_any, texts + named))
        for name, needs in _NEEDS.items():
            if name not in used:
                refuse(given, name, needs)
        self._check_encodings(texts + named)

    def text(self, paths: Iterable[str]) -> list["TextFile"]:
        files = [self._described(path, is_text=True) for path in paths]
        if self._some_have_columns:  # Beside a table, plain text stays plain text.
            files = [file if file.has_columns else replace(file, columns=()) for file in files]
        return list(map(_without_unusable, files))

    def named(self, path: str | None) -> "TextFile | None":
        """A file that is not the text, or that is both text and evidence."""
        return None if path is None else self._named(path)

    def prototypes(self, path: str | None) -> "Prototypes | None":
        from fewform.formats import prototypes

        return None if path is None else prototypes.load(path, self.encoding(path))

    def encoding(self, path: str) -> str:
        return self._encodings.of(path, _identity(path) in self._encoded)

    def _named(self, path: str) -> "TextFile":
        file = self._described(path, _identity(path) in self._text)
        # Only a linguist's file holds its labels under the tiers that hold its text.
        plain = replace(file, columns=())
        return _without_unusable(file if plain.known_format in DOCUMENT_FORMATS else plain)

    def _described(self, path: str, is_text: bool) -> "TextFile":
        from fewform.formats.reading import TextFile

        names = "tokenized", "tag_column", *FORMATS_USING
        how = {name: self._given[name] for name in names if name in self._given}
        format = self._given["input_format"] if is_text and format_of(path) != "xlsx" else None
        return TextFile(path, format, encoding=self.encoding(path), **how)

    def _used_by_text(self, file: "TextFile") -> set[str]:
        """An option whose promise simply holds counts as used."""
        kind = file.known_format
        is_split = kind in _RAW_FORMATS and not file.tokenized
        own_unit = "line" if kind in _RAW_FORMATS else "sentence"
        uses = {
            "input_format": True,
            "tokenized": kind not in DOCUMENT_FORMATS,
            "unit": is_split or self._given.get("unit") == own_unit,
            "word_characters": is_split or kind in _XML_FORMATS,
        }
        return {name for name, is_used in uses.items() if is_used}

    def _check_encodings(self, files: list["TextFile"]) -> None:
        """XML names its own encoding, also inside a workbook."""
        decoded = {
            _identity(str(f.path)) for f in files if f.known_format not in (*_XML_FORMATS, "xlsx")
        }
        of_text, by_file = self._encodings
        for path in by_file.keys() - decoded:
            raise click.UsageError(
                f"--encoding names {path}, which is XML, a workbook, or is not read."
            )
        is_used = (decoded & self._encoded) - by_file.keys()
        if of_text and codecs.lookup(of_text).name != "utf-8" and not is_used:
            raise click.UsageError(
                f"--encoding {of_text} needs text to read, other than XML or a workbook. "
                f"For another file, write --encoding FILE={of_text}."
            )


def _identity(path: str) -> str:
    return path if path == "-" else os.path.realpath(path)


def _without_unusable(file: "TextFile") -> "TextFile":
    unusable: dict[str, Any] = {
        name: () if name == "columns" else None
        for name, formats in FORMATS_USING.items()
        if file.known_format not in formats
    }
    return replace(file, **unusable)


def _used_by_any(file: "TextFile") -> set[str]:
    used = {name for name in FORMATS_USING if getattr(file, name)}
    return used | {"tag_column"} if file.known_format == "conllu" else used
