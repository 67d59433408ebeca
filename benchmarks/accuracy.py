"""The tagger's accuracy tables."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

import peer
from common import Table, row, some

from fewform import Sentence, Tagger, TextFile, score_tags
from fewform.data.forms import canonical
from fewform.formats import prototypes as prototype_format
from fewform.text.tokenizer import Tokenizer


def sets_in(data: Path) -> list[Path]:
    """The sets that have both prototype lists."""
    return some(sorted(path.parent for path in data.glob("tag/*/prototypes-typical.txt")))


def text_of(folder: Path) -> TextFile:
    return TextFile(folder / "text.txt", tokenized=True)


def words_in(path: Path) -> dict[str, list[str]]:
    return {name: list(label.words) for name, label in prototype_format.load(path).labels.items()}


def own(folder: Path, split: str, list_name: str = "prototypes.txt") -> float:
    tagger = Tagger().fit(text_of(folder), prototypes=folder / list_name)
    return score_tags(folder / split, tagger.annotate(folder / split)).accuracy


def renamed(folder: Path, split: str) -> float:
    listed = words_in(folder / "prototypes.txt")
    names = {f"label{number}": name for number, name in enumerate(listed)}
    tagger = Tagger().fit(
        text_of(folder), prototypes={new: listed[old] for new, old in names.items()}
    )
    tagged = (
        replace(s, labels=[names[label] for label in s.labels])
        for s in tagger.annotate(folder / split)
    )
    return score_tags(folder / split, tagged).accuracy


def unseen(folder: Path, split: str) -> float:
    """With the scored sentences taken out of the text."""
    scored = {tuple(sentence.words) for sentence in TextFile(folder / split).sentences()}
    text = [s.words for s in text_of(folder).sentences() if tuple(s.words) not in scored]
    tagger = Tagger().fit(text, prototypes=present(folder, text))
    return score_tags(folder / split, tagger.annotate(folder / split)).accuracy


def present(folder: Path, text: Iterable[list[str]]) -> dict[str, list[str]]:
    """The prototype list, without the labels that the text has no prototype of."""
    seen = {canonical(word) for words in text for word in words}
    listed = words_in(folder / "prototypes.txt")
    return {name: words for name, words in listed.items() if seen.intersection(words)}


def peers(folder: Path, split: str, list_name: str = "prototypes.txt") -> float:
    gold = list(TextFile(folder / split).sentences())
    with tempfile.TemporaryDirectory() as scratch:
        peer.train(folder / "text.txt", folder / list_name, Path(scratch, "model"))
        found = peer.tag(Path(scratch, "model"), [sentence.words for sentence in gold])
    return score_tags(gold, map(lambda s, labels: replace(s, labels=labels), gold, found)).accuracy


def default_method(data: Path, split: str) -> Table:
    folders, typical = sets_in(data), "prototypes-typical.txt"
    yield ["", *(folder.name for folder in folders), "mean"]
    yield row("fewform", (own(folder, split) for folder in folders))
    yield row("labels renamed", (renamed(folder, split) for folder in folders))
    yield row("typical list", (own(folder, split, typical) for folder in folders))
    yield row("scored sentences unseen", (unseen(folder, split) for folder in folders))
    yield row("SVD and CRFsuite", (peers(folder, split) for folder in folders))
    yield row(
        "SVD and CRFsuite, typical list", (peers(folder, split, typical) for folder in folders)
    )


def raw_text(data: Path, split: str) -> Table:
    """Both models are scored on the tokens whose place in the raw line is a gold token's."""
    yield ["", "tokens matched", "from raw text", "from gold tokens"]
    for path in sorted(data.glob("tag/*/*.conllu")):
        gold = list(TextFile(path).sentences())
        lines = [next(row[9:] for row in s.rows if row.startswith("# text = ")) for s in gold]
        splitter = Tokenizer().words
        raw = Tagger(unit="line").fit(lines, prototypes=present(path.parent, map(splitter, lines)))
        split_up = Tagger().fit(gold, prototypes=present(path.parent, (s.words for s in gold)))
        outcomes = []
        for line, truth, from_raw, from_gold in zip(
            lines, gold, raw.annotate(lines), split_up.annotate(gold), strict=True
        ):
            guesses = {(token.start, token.text): token.label for token in from_raw.tokens}
            for position, start in _places(truth, line):
                if (guess := guesses.get((start, truth.words[position]))) is not None:
                    label = truth.labels[position]
                    outcomes.append((guess == label, from_gold.labels[position] == label))
        matched = len(outcomes) / sum(map(len, gold))
        yield row(path.parent.name, [matched, *map(mean, zip(*outcomes, strict=True))])[:-1]


def _places(sentence: Sentence, line: str) -> Iterator[tuple[int, int]]:
    """The position and the offset of each word that is not part of a multiword token."""
    offset = covered = 0
    for number, form, *_ in (line.split("\t") for line in sentence.rows if line[0] != "#"):
        if "." in number or (number.isdecimal() and int(number) <= covered):
            continue
        offset = line.index(form, offset)
        if number.isdecimal():
            yield int(number) - 1, offset
        covered, offset = int(number.split("-")[-1]), offset + len(form)


def with_encoder(data: Path, split: str) -> Table:
    folders = [
        data / "tag" / name for name in ("english", "portuguese", "turkish", "chinese", "wolof")
    ]
    yield ["", *(folder.name for folder in folders)]
    for name, encoder in ("alone", None), ("with xlm-roberta-base", "FacebookAI/xlm-roberta-base"):
        taggers = (
            Tagger().fit(text_of(f), prototypes=f / "prototypes.txt", encoder=encoder)
            for f in folders
        )
        yield row(name, (t.score(f / split) for t, f in zip(taggers, folders, strict=True)))[:-1]
