"""The experiments of Haghighi and Klein (2006), on tags and on fields."""

from pathlib import Path

from accuracy import peers, text_of, words_in
from common import Table, row, some

from fewform import FieldExtractor, Tagger, score_fields, score_tags

ROWS_OF_FIELDS = "addresses", "citations", "headers"


def tags(data: Path, split: str) -> Table:
    folder = data / "tag/english-penn"
    listed, gold = folder / "prototypes.txt", folder / split
    yield ["english-penn", "accuracy", "non-prototype", "many-to-one"]
    for name, tagger, prototypes in (
        ("default", Tagger(), listed),
        ("PROTO+SIM", Tagger(method="mrf"), listed),
        ("PROTO", Tagger(method="mrf", similarity=False), listed),
        ("BASE", Tagger(method="mrf", classes=len(words_in(listed))), None),
    ):
        scores = score_tags(
            gold, tagger.fit(text_of(folder), prototypes=prototypes).annotate(gold), listed
        )
        yield row(name, [scores.accuracy, scores.non_prototype_accuracy, scores.many_to_one])[:-1]
    yield [*row("SVD and CRFsuite", [peers(folder, split)])[:-1], "", ""]


def fields(data: Path, split: str) -> Table:
    folders = some(data / "fields" / name for name in ROWS_OF_FIELDS)

    def base(folder: Path) -> float:
        model = FieldExtractor(method="mrf", classes=len(words_in(folder / "prototypes.txt")))
        return score_fields(
            folder / split, model.fit(text_of(folder)).annotate(folder / split)
        ).many_to_one

    yield ["--method mrf", *(folder.name for folder in folders), "mean"]
    yield row("BASE", map(base, folders))
    for name, similarity, boundary in (
        ("PROTO", False, False),
        ("PROTO+SIM", True, False),
        ("+BOUND", True, True),
    ):
        settings = {"method": "mrf", "similarity": similarity, "boundary": boundary}
        models = (
            FieldExtractor(**settings).fit(text_of(f), prototypes=f / "prototypes.txt")
            for f in folders
        )
        yield row(name, (m.score(f / split) for m, f in zip(models, folders, strict=True)))
