"""Trains each system on real data, and fails if any scores under its floor.

python benchmarks/floors.py --data DIR [--only WORD]
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fewform import (
    BilingualTagger,
    FieldExtractor,
    InputWarning,
    Parser,
    Segmenter,
    Tagger,
    TextFile,
    align,
    score_fields,
    score_links,
    score_tags,
)


class Check(NamedTuple):
    system: str
    folder: str
    """Under the data's folder."""
    floor: float
    """In percent, about a point under the figure, which another processor may move a little."""
    measure: Callable[[Path], float]


def tokenized(path: Path) -> TextFile:
    return TextFile(path, tokenized=True)


def tagger(folder: Path, labelled: str | None = None, **settings: object) -> float:
    """Token accuracy."""
    model = Tagger(**settings).fit(
        tokenized(folder / "text.txt"),
        prototypes=folder / "prototypes.txt",
        labeled=folder / labelled if labelled else None,
    )
    return model.score(folder / "test.tsv")


def fields(folder: Path, labelled: int = 0, figure: str = "accuracy", **settings: object) -> float:
    """With the first `labelled` records of the development set."""
    values = folder / "prototypes-values.txt"
    model = FieldExtractor(**settings).fit(
        tokenized(folder / "text.txt"),
        prototypes=values if values.exists() else folder / "prototypes.txt",
        labeled=list(TextFile(folder / "dev.tsv").sentences())[:labelled] or None,
    )
    return getattr(score_fields(folder / "test.tsv", model.annotate(folder / "test.tsv")), figure)


def segmenter(folder: Path, labelled: str | None = None, **settings: object) -> float:
    """Boundary F1."""
    model = Segmenter(**settings).fit(
        folder / "words.txt", labeled=folder / labelled if labelled else None
    )
    return model.score(folder / "test.tsv")


def bilingual(folder: Path, target: str, **settings: object) -> float:
    """The target's token accuracy, from tagged English and the aligner's links."""
    words = [sentence.words for sentence in TextFile(folder / f"{target}.train.tsv").sentences()]
    model = BilingualTagger(**settings).fit(folder / "en.train.tsv", words)
    gold = folder / f"{target}.test.tsv"
    return score_tags(gold, model.annotate(gold)).accuracy


def aligner(folder: Path) -> float:
    """One less the alignment error rate."""
    links = align(folder / "en.txt", folder / "bg.txt")
    return 1 - score_links(folder / "en-bg.gold.align", links).aer


def parser(folder: Path, **settings: object) -> float:
    """Labelled F1."""
    return Parser(**settings).fit(folder / "train.mrg").score(folder / "test.mrg")


labelled_tagger = partial(tagger, labelled="labeled-1000.tsv")
field_spans = partial(fields, figure="span_f1")
labelled_field_spans = partial(field_spans, labelled=20)

CHECKS = [
    Check("tagger", "tag/english", 82.0, tagger),
    Check("tagger", "tag/turkish", 72.5, tagger),
    Check("tagger", "tag/yoruba", 81.6, tagger),
    Check("tagger with labels", "tag/english", 87.8, labelled_tagger),
    Check("tagger with labels", "tag/swahili", 86.1, labelled_tagger),
    Check("tagger by mrf", "tag/chinese", 41.1, partial(tagger, method="mrf")),
    Check("tagger by mrf", "tag/wolof", 66.9, partial(tagger, method="mrf")),
    Check("tagger by hmm", "tag/wolof", 47.5, partial(tagger, method="hmm")),
    Check("fields", "fields/addresses", 70.6, fields),
    Check("fields", "fields/citations", 76.8, fields),
    Check("fields", "fields/headers", 91.9, fields),
    Check("fields, span F1", "fields/addresses", 70.2, field_spans),
    Check("fields, span F1", "fields/bookings", 67.0, field_spans),
    Check("fields, span F1", "fields/ssh-log", 98.6, field_spans),
    Check("fields, span F1", "fields/swahili-news", 69.0, field_spans),
    Check("fields with labels, span F1", "fields/citations", 85.8, labelled_field_spans),
    Check("fields with labels, span F1", "fields/ingredients", 84.8, labelled_field_spans),
    Check("fields by mrf", "fields/addresses", 60.0, partial(fields, method="mrf")),
    Check("fields by mrf", "fields/citations", 71.9, partial(fields, method="mrf")),
    Check("segmenter", "segment/turkish", 84.2, segmenter),
    Check("segmenter", "segment/tsez", 83.4, segmenter),
    Check("segmenter with labels", "segment/czech", 92.9, partial(segmenter, labelled="train.tsv")),
    Check("segmenter by loglinear", "segment/arabic", 76.9, partial(segmenter, method="loglinear")),
    Check("bilingual", "parallel/1984", 83.1, partial(bilingual, target="sr")),
    Check("bilingual", "parallel/pud", 75.3, partial(bilingual, target="hi")),
    Check("bilingual by mrf", "parallel/pud", 85.2, partial(bilingual, target="fr", method="mrf")),
    Check("aligner", "parallel/gold-links", 80.6, aligner),
    Check("parser", "parse/gum-small", 80.5, parser),
    Check("parser by inherit", "parse/gum-small", 75.1, partial(parser, method="inherit")),
]


def passes(check: Check, data: Path) -> bool:
    """Also prints the check's line."""
    start = time.perf_counter()
    figure = 100 * check.measure(data / check.folder)
    seconds = time.perf_counter() - start
    is_enough = figure >= check.floor
    columns = f"{check.system:28} {check.folder:20} {figure:6.1f} {check.floor:6.1f} {seconds:5.0f}"
    print(columns if is_enough else f"{columns}  UNDER ITS FLOOR", flush=True)
    return is_enough


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--only", default="", metavar="WORD", help="the systems named with WORD")
    arguments = options.parse_args()
    checks = [check for check in CHECKS if arguments.only in check.system]
    if not checks:
        options.error(f"no system is named with {arguments.only!r}")
    for check in checks:
        if not (arguments.data / check.folder).is_dir():
            options.error(f"no folder {arguments.data / check.folder}")
    warnings.simplefilter("ignore", InputWarning)
    print(f"{'system':28} {'set':20} {'figure':>6} {'floor':>6} {'s':>5}")
    if failures := sum(not passes(check, arguments.data) for check in checks):
        sys.exit(f"{failures} of {len(checks)} figures are under their floors.")


if __name__ == "__main__":
    main()
