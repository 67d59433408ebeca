"""The experiments of Haghighi and Klein (2006), on tags and on fields."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from accuracy import peers, text_of, words_in
from common import Table, row, some

from fewform import FieldExtractor, Tagger, TextFile, score_fields, score_tags

PENN_TAGS = "newspaper-penn", "english-penn"
ROWS_OF_FIELDS = "addresses", "citations", "headers"
SEEDS = 0, 1, 2


def tag_accuracies(tagger: Tagger, folder: Path, split: str) -> tuple[float, float]:
    """On all tokens, and on those that are no prototype."""
    listed, more = folder / "prototypes.txt", folder / "more.txt"
    extra = TextFile(more, tokenized=True) if more.exists() and tagger.similarity else None
    tagger.fit(text_of(folder), prototypes=listed, extra_text=extra)
    scores = score_tags(folder / split, tagger.annotate(folder / split), listed)
    return scores.accuracy, scores.non_prototype_accuracy


def each_of(shares: Iterable[float]) -> str:
    return ", ".join(f"{100 * share:.1f}" for share in shares)


def tags(data: Path, split: str) -> Table:
    """The paper's own kind of text is run with three seeds, and web text with one."""
    for name, seeds in some(zip(PENN_TAGS, (some(SEEDS), SEEDS[:1]), strict=True)):
        folder = data / "tag" / name
        if name != PENN_TAGS[0]:
            yield []
        yield [name, "accuracy", "on non-prototype tokens", "each seed"]
        for setting, similarity in ("PROTO", False), ("PROTO+SIM", True):
            taggers = (Tagger(method="mrf", similarity=similarity, seed=seed) for seed in seeds)
            overall, others = zip(*(tag_accuracies(t, folder, split) for t in taggers), strict=True)
            yield [*row(setting, [mean(overall), mean(others)])[:-1], each_of(overall)]
        yield [*row("the default method", tag_accuracies(Tagger(), folder, split))[:-1], ""]
        yield [*row("SVD and CRFsuite", [peers(folder, split)])[:-1], "", ""]


def unnamed_tags(data: Path, split: str) -> Table:
    """BASE has a table of its own, since with no locked tokens it is the slowest by far."""
    folder = data / "tag" / PENN_TAGS[0]
    classes, shares = len(words_in(folder / "prototypes.txt")), []
    for seed in some(SEEDS):
        tagger = Tagger(method="mrf", classes=classes, seed=seed).fit(text_of(folder))
        shares.append(score_tags(folder / split, tagger.annotate(folder / split)).many_to_one)
    yield [folder.name, "many-to-one", "each seed"]
    yield [*row("BASE", [mean(shares)])[:-1], each_of(shares)]


def fields(data: Path, split: str) -> Table:
    folders = some(data / "fields" / name for name in ROWS_OF_FIELDS)

    def base(folder: Path) -> float:
        model = FieldExtractor(method="mrf", classes=len(words_in(folder / "prototypes.txt")))
        found = model.fit(text_of(folder)).annotate(folder / split)
        return score_fields(folder / split, found).many_to_one

    def accuracy(folder: Path, similarity: bool, boundary: bool) -> float:
        model = FieldExtractor(method="mrf", similarity=similarity, boundary=boundary)
        model.fit(text_of(folder), prototypes=folder / "prototypes.txt")
        return score_fields(folder / split, model.annotate(folder / split)).accuracy

    yield ["--method mrf", *(folder.name for folder in folders), "mean"]
    yield row("BASE", map(base, folders))
    for name, similarity, boundary in (
        ("PROTO", False, False),
        ("PROTO+SIM", True, False),
        ("+BOUND", True, True),
    ):
        yield row(name, (accuracy(folder, similarity, boundary) for folder in folders))
