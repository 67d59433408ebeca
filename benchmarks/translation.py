"""The aligner beside eflomal, and tagging through translations beside projection with CRFsuite."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import mean

import eflomal
import peer
import pycrfsuite
from common import Table, compared, one_core, row, seconds, some

from fewform import BilingualTagger, Sentence, Tagger, TextFile, align, score_links
from fewform.formats import links as link_format

TARGETS = [
    *(("1984", n) for n in ("bg", "sr", "sl")),
    *(("pud", n) for n in ("fr", "de", "hi", "tr")),
]
# The sets have no development part, so this share at the end of each training file is one.
DEV_SHARE = 0.2
# Of the pairs with gold links, these are XL-WA's development set.
DEV_PAIRS = slice(245, 350)


@dataclass(frozen=True)
class Language:
    folder: Path
    name: str
    is_dev: bool = False

    def tagged(self, part: str = "train") -> list[Sentence]:
        """`part` is "train" or "test", which for development are both from the training file."""
        path = self.folder / f"{self.name}.{'train' if self.is_dev else part}.tsv"
        sentences = list(TextFile(path).sentences())
        if not self.is_dev:
            return sentences
        cut = int(len(sentences) * (1 - DEV_SHARE))
        return sentences[:cut] if part == "train" else sentences[cut:]

    def words(self) -> list[list[str]]:
        return [sentence.words for sentence in self.tagged()]

    def dictionary(self, commonest: int | None = None) -> dict[str, list[str]]:
        rows = (
            line.split("\t")
            for line in (self.folder / f"{self.name}.dict.tsv").read_text("utf-8").splitlines()
        )
        entries = {word: tags.split() for word, tags in rows}
        counts = Counter(word for words in self.words() for word in words)
        return (
            {word: entries[word] for word, _ in counts.most_common(commonest)}
            if commonest
            else entries
        )

    def prototypes(self) -> dict[str, list[str]]:
        """For each tag, the three commonest words that mostly have it."""
        tags, found = defaultdict(Counter), defaultdict(list)
        for sentence in self.tagged():
            for word, tag in zip(sentence.words, sentence.labels, strict=True):
                tags[word][tag] += 1
        for word in sorted(tags, key=lambda word: -tags[word].total()):
            found[tags[word].most_common(1)[0][0]].append(word)
        return {tag: words[:3] for tag, words in found.items()}

    def links_from(self, source: "Language") -> list[list[tuple[int, int]]]:
        lines = link_format.load(self.folder / f"{source.name}-{self.name}.train.align")[0]
        return [sorted(line.sure) for line in lines[: len(self.tagged())]]

    @property
    def english(self) -> "Language":
        return replace(self, name="en")

    def accuracy(self, tagger) -> float:
        test = self.tagged("test")
        found = tagger.predict([sentence.words for sentence in test])
        return mean(
            a == b
            for s, own in zip(test, found, strict=True)
            for a, b in zip(s.labels, own, strict=True)
        )


def targets(data: Path, split: str) -> list[Language]:
    is_dev = split == "dev.tsv"
    return some(Language(data / "parallel" / folder, name, is_dev) for folder, name in TARGETS)


def from_tags(target: Language, supplied: bool = True, settings=None, **more) -> BilingualTagger:
    links = target.links_from(target.english) if supplied else None
    return BilingualTagger(**settings or {}).fit(
        target.english.tagged(), target.words(), links=links, **more
    )


def from_dictionaries(
    source: Language, target: Language, size: int | None = None, linked: bool = True, **settings
) -> BilingualTagger:
    entries = {
        "source_dictionary": source.dictionary(size),
        "target_dictionary": target.dictionary(size),
    }
    # A parallel text with no link at all is refused, so the first pair keeps its own.
    links = [own if linked or not i else [] for i, own in enumerate(target.links_from(source))]
    return BilingualTagger(**settings).fit(source.words(), target.words(), links=links, **entries)


def eflomal_links(source: list[list[str]], target: list[list[str]], scratch: Path) -> list[set]:
    """On the first four letters, and intersected, as it does best."""
    sides = (
        [" ".join(word.lower()[:4] for word in words) for words in side]
        for side in (source, target)
    )
    names = str(scratch / "forward"), str(scratch / "reverse")
    eflomal.Aligner().align(*sides, links_filename_fwd=names[0], links_filename_rev=names[1])
    return [
        a.sure & b.sure for a, b in zip(*(link_format.load(name)[0] for name in names), strict=True)
    ]


class Projected:
    """Each word takes the tag that its links bring most, and CRFsuite learns from that."""

    def __init__(
        self, source: list[Sentence], target: list[list[str]], links: list[set], scratch: Path
    ) -> None:
        votes, self.model = defaultdict(Counter), scratch / "crfsuite"
        for sentence, words, own in zip(source, target, links, strict=True):
            for i, j in own:
                votes[words[j].lower()][sentence.labels[i]] += 1
        trainer = pycrfsuite.Trainer(params={"max_iterations": peer.ITERATIONS}, verbose=False)
        for words in target:
            rows = zip(peer.features(words), (votes[word.lower()] for word in words), strict=True)
            if kept := [(features, own.most_common(1)[0][0]) for features, own in rows if own]:
                trainer.append(*zip(*kept, strict=True))
        trainer.train(str(self.model))

    def predict(self, sentences: list[list[str]]) -> list[list[str]]:
        return peer.tag(self.model, sentences)


def accuracy(data: Path, split: str) -> Table:
    found = targets(data, split)
    yield ["from English", *(target.name for target in found), "mean"]
    with one_core() as scratch:

        def projected(target: Language) -> Projected:
            links = target.links_from(target.english)
            return Projected(target.english.tagged(), target.words(), links, scratch)

        for name, train in (
            ("source tagged, supplied links", from_tags),
            ("source tagged, own aligner", lambda t: from_tags(t, supplied=False)),
            (
                "source tagged, and 3 prototypes a tag",
                lambda t: from_tags(t, prototypes=t.prototypes()),
            ),
            ("projection and CRFsuite", projected),
            ("full dictionaries", lambda t: from_dictionaries(t.english, t)),
            ("dictionaries of 100 words", lambda t: from_dictionaries(t.english, t, 100)),
            (
                "those, with no translation",
                lambda t: Tagger().fit(t.words(), dictionary=t.dictionary(100)),
            ),
            (
                "those, by an HMM",
                lambda t: Tagger(method="hmm").fit(t.words(), dictionary=t.dictionary(100)),
            ),
        ):
            yield row(name, (target.accuracy(train(target)) for target in found))
        folder = data / "parallel/gold-links"
        sides = [
            [s.words for s in TextFile(folder / f"{n}.txt", tokenized=True).sentences()]
            for n in ("en", "bg")
        ]
        gold = [sorted(line.sure) for line in link_format.load(folder / "en-bg.gold.align")[0]]
        scored = DEV_PAIRS if split == "dev.tsv" else slice(len(gold))
        yield []
        yield ["gold-links", "alignment error rate"]
        for name, links in ("fewform", align(*sides)), ("eflomal", eflomal_links(*sides, scratch)):
            yield row(name, [score_links(gold[scored], list(map(sorted, links[scored]))).aer])[:-1]


class Guessing:
    def __init__(self, dictionary: dict[str, list[str]]) -> None:
        self.dictionary, self.random = dictionary, random.Random(0)

    def predict(self, sentences: list[list[str]]) -> list[list[str]]:
        return [
            [self.random.choice(self.dictionary[word]) for word in words] for words in sentences
        ]


def with_and_without_translation(found: list[Language], size: int | None) -> Table:
    """The target's accuracy, with dictionaries of the `size` commonest words or of all."""

    def alone(method: str) -> Callable[[Language], Tagger]:
        return lambda t: Tagger(method=method).fit(t.words(), dictionary=t.dictionary(size))

    def bilingual(**settings: object) -> Callable[[Language], BilingualTagger]:
        return lambda t: from_dictionaries(t.english, t, size, method="mrf", **settings)

    title = f"dictionaries of {size} words" if size else "whole dictionaries"
    yield [title, *(target.name for target in found), "mean"]
    for name, train in (
        *([] if size else [("a listed tag at random", lambda t: Guessing(t.dictionary()))]),
        ("HMM, one language", alone("hmm")),
        ("MRF, one language", alone("mrf")),
        ("bilingual MRF", bilingual()),
        ("by likelihood", bilingual(objective="likelihood")),
        ("without crossing links", bilingual(crossing=False)),
        ("without links", bilingual(linked=False)),
    ):
        yield row(name, (target.accuracy(train(target)) for target in found))


def paper_settings(data: Path, split: str) -> Table:
    found = targets(data, split)
    for size in None, 100:
        yield from with_and_without_translation(found, size)
        yield []
    yield ["with tags", *(target.name for target in found), "mean"]
    for name, crossing in ("source tagged", True), ("without crossing links", False):
        how = {"method": "mrf", "crossing": crossing}
        yield row(name, (t.accuracy(from_tags(t, settings=how)) for t in found))
    for method in "hmm", "mrf":
        models = (Tagger(method=method).fit(t.words()[:1], labeled=t.tagged()) for t in found)
        yield row(f"supervised {method.upper()}", map(Language.accuracy, found, models))
    novels = [replace(found[0], name=name) for name in ("en", "bg", "sr", "sl")]
    pairs = some(combinations(novels, 2))
    yield []
    yield ["1984, whole dictionaries", *(f"{a.name} / {b.name}" for a, b in pairs)]
    cells = []
    for source, target in pairs:
        model = from_dictionaries(source, target, method="mrf")
        shares = source.accuracy(model.source_tagger_), target.accuracy(model)
        cells.append(" / ".join(f"{100 * share:.1f}" for share in shares))
    yield ["bilingual MRF", *cells]


def speed(data: Path, split: str) -> Table:
    target = targets(data, split)[0]
    source, words = target.english.tagged(), target.words()
    plain = [sentence.words for sentence in source]
    yield [f"1984, en to {target.name}, one core", "fewform, s", "peer, s", "speed-up"]
    with one_core() as scratch:
        links = []
        aligning = seconds(lambda: links.append(eflomal_links(plain, words, scratch)), 2)
        yield compared("aligning, against eflomal", seconds(lambda: align(plain, words)), aligning)
        training = aligning + seconds(lambda: Projected(source, words, links[0], scratch), 2)
        yield compared(
            "and training, against CRFsuite too",
            seconds(lambda: BilingualTagger().fit(source, words)),
            training,
        )
