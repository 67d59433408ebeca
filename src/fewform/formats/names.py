"""The names of formats and their options. The command line reads them without importing more."""

import os
from pathlib import PurePath

INPUT_FORMATS = ("text", "tsv", "conllu", "jsonl", "csv", "brackets")
# Each format, and the layers of which it needs one.
OUTPUT_FORMATS = {
    **dict.fromkeys(["text", "tsv", "conllu", "jsonl"], ("tags", "fields", "morphs", "trees")),
    **dict.fromkeys(["csv", "bio"], ("fields",)),
    **dict.fromkeys(["morfessor", "bpe", "interlinear"], ("morphs",)),
    "brackets": ("trees",),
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
    ".align": "links",
}


def format_of(path: str | os.PathLike[str], otherwise: str = "text") -> str:
    name = os.fspath(path).lower().removesuffix(".gz")
    return _BY_EXTENSION.get(PurePath(name).suffix, otherwise)
