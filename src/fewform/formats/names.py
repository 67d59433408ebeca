"""The names of formats and their options. The command line reads them without importing more."""

import os
from pathlib import PurePath

DOCUMENT_FORMATS = ("flextext", "eaf", "toolbox")
INPUT_FORMATS = ("text", "tsv", "conllu", "jsonl", "csv", "brackets", *DOCUMENT_FORMATS)
# Each format, and the layers of which it needs one.
OUTPUT_FORMATS = {
    **dict.fromkeys(["text", "tsv", "conllu", "jsonl"], ("tags", "fields", "morphs", "trees")),
    **dict.fromkeys(["csv", "bio"], ("fields",)),
    **dict.fromkeys(["morfessor", "bpe"], ("morphs",)),
    "interlinear": ("tags", "morphs"),
    "brackets": ("trees",),
    "docbin": ("tags", "fields", "morphs"),
    **dict.fromkeys(DOCUMENT_FORMATS, ("tags", "morphs")),
}
UNITS = ("sentence", "line", "paragraph")
TAG_COLUMNS = {"upos": 3, "xpos": 4}

_BY_EXTENSION = {
    ".tsv": "tsv",
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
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


def format_of(path: str | os.PathLike[str], otherwise: str = "text") -> str:
    name = os.fspath(path).lower().removesuffix(".gz")
    return _BY_EXTENSION.get(PurePath(name).suffix, otherwise)
