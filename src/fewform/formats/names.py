"""The names of formats and their options. The command line reads them without importing more."""

import os
from collections.abc import Set
from pathlib import PurePath

DOCUMENT_FORMATS = ("flextext", "eaf", "toolbox")
TABLE_FORMATS, JSON_FORMATS = ("csv", "xlsx"), ("jsonl", "json")
RECORD_FORMATS = *JSON_FORMATS, *TABLE_FORMATS
TOKEN_FORMATS = "tsv", "bio", "conll"
INPUT_FORMATS = ("text", "tsv", "conll", "conllu", *RECORD_FORMATS, "brackets", *DOCUMENT_FORMATS)
BINARY_FORMATS = "xlsx", "docbin"
OTHER_SPREADSHEETS = ".xls", ".xlsb", ".ods", ".numbers"
# Each format, and the layers of which it needs one.
OUTPUT_FORMATS = {
    **dict.fromkeys(
        ["text", "tsv", "conll", "conllu", *JSON_FORMATS, "xlsx"],
        ("tags", "fields", "morphs", "trees"),
    ),
    **dict.fromkeys(["csv", "bio"], ("fields",)),
    **dict.fromkeys(["morfessor", "bpe"], ("morphs",)),
    "interlinear": ("tags", "morphs"),
    "brackets": ("trees",),
    "docbin": ("tags", "fields", "morphs"),
    **dict.fromkeys(DOCUMENT_FORMATS, ("tags", "morphs")),
}
# Beside the layer that they need, these have a column or a line for any other.
_WITH_ANY_LAYER = ("bio", "interlinear")
# The formats that can use each option of reading. The options not listed suit them all.
FORMATS_USING = {
    "columns": (*RECORD_FORMATS, *DOCUMENT_FORMATS),
    "morph_tier": ("eaf", "toolbox"),
    "tag_tier": DOCUMENT_FORMATS,
}
UNITS = ("sentence", "line", "paragraph")
TAG_COLUMNS = {"upos": 3, "xpos": 4}

_BY_EXTENSION = {
    ".tsv": "tsv",
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".conll", ".conll03", ".conll2003", ".iob", ".iob2"], "conll"),
    ".bio": "bio",
    ".mrg": "brackets",
    ".ptb": "brackets",
    ".psd": "brackets",
    ".flextext": "flextext",
    ".eaf": "eaf",
    **dict.fromkeys([".tbt", ".sht", ".sfm", ".toolbox"], "toolbox"),
    ".spacy": "docbin",
    ".align": "links",
}


def formats_holding(layers: Set[str]) -> list[str]:
    """The output formats that leave out none of the layers."""
    return [
        name
        for name, own in OUTPUT_FORMATS.items()
        if layers <= set(own) or (name in _WITH_ANY_LAYER and not layers.isdisjoint(own))
    ]


def extension_of(path: str | os.PathLike[str]) -> str:
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix


def format_of(path: str | os.PathLike[str], otherwise: str = "text") -> str:
    return _BY_EXTENSION.get(extension_of(path), otherwise)
