"""Fits the networks that weigh the default tagger's features, and writes `networks.json`.

    python benchmarks/tune_tagger.py --data DIR [--sets FILE...] [--more FILE...] [-o FILE]

Each exercise is a text with a prototype list drawn from its development labels. The networks learn
to give the other words their labels. No test file is read.

The last network is the mean of two fits, one on the sets and one on more languages too. The first
alone is worse on a new language, and the second alone is worse on these.
"""

import argparse
import re
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fitting
import numpy as np

import fewform.tag
from fewform import TextFile
from fewform.data.corpus import Corpus
from fewform.data.forms import canonical
from fewform.data.knowledge import Knowledge
from fewform.nn.network import Features, Network
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.tag.evidence import Evidence
from fewform.tag.features import first_features, second_features
from fewform.tag.regression import KERNEL_WEIGHTS, Regression
from fewform.tag.standards import standard_for
from fewform.words.space import WordSpace

# The weights ship with fewform, so they are fitted only on data whose licence allows any use.
SETS = [
    *(
        f"tag/{name}/dev.tsv"
        for name in ("chinese", "english", "english-penn", "portuguese", "wolof")
    ),
    *(f"parallel/pud/{name}.train.tsv" for name in ("de", "fr", "hi", "tr")),
    "parse/icepahc/train.mrg",
]
# The other languages of that folder are left for tuning and testing, in `labelled.py`.
LANGUAGES = """akkadian belarusian classical-chinese coptic dutch georgian javanese kyrgyz
north-sami romanian russian sanskrit scottish-gaelic thai"""
MORE = [f"languages/{name}.tsv" for name in LANGUAGES.split()]
ROUNDS = 2
LISTS_A_TEXT = 44
REGULAR_TEXTS = 60
WORDS_AN_EXERCISE = 400
UNITS = 48
EPOCHS = 18
LABEL_NOISE = 0.12
# The loss (1 - p^q) / q lies between the log loss (q = 0) and the error rate (q = 1).
Q = 0.6

Labelled = list[list[tuple[str, str]]]


@dataclass
class Text:
    name: str
    corpus: Corpus
    space: WordSpace
    labels: list[str]
    gold: np.ndarray
    """Words × labels of counts."""

    @classmethod
    def of(cls, name: str, labelled: Labelled, more: list[list[str]], seed: int = 0) -> "Text":
        corpus = Corpus.of(more or [[word for word, _ in sentence] for sentence in labelled])
        labels = sorted({label for sentence in labelled for _, label in sentence})
        gold = np.zeros((len(corpus.words), len(labels)), np.float32)
        for word, label in (token for sentence in labelled for token in sentence):
            if canonical(word) in corpus.index:
                gold[corpus.index[canonical(word)], labels.index(label)] += 1
        return cls(name, corpus, WordSpace.of(corpus, seed), labels, gold)


def read_set(path: Path) -> tuple[Labelled, list[list[str]]]:
    """The labelled sentences, and the whole text if more of it lies beside them."""
    if path.suffix == ".mrg":
        trees = path.read_text("utf-8").splitlines()
        leaves = (re.findall(r"\((\S[^-+ ()]*)[^ ()]* ([^ ()]+)\)", tree) for tree in trees)
        return [[(word, tag) for tag, word in tree if tag[0] != "-"] for tree in leaves], []
    labelled = [list(zip(s.words, s.labels, strict=True)) for s in TextFile(path).sentences()]
    text = path.with_name("text.txt")
    more = TextFile(text, tokenized=True).sentences() if text.exists() else ()
    return labelled, [sentence.words for sentence in more]


def variants(name: str, labelled: Labelled, more: list[list[str]], seed: int) -> list[Text]:
    """The text itself; less of it; and as if in a script without case, or without letters."""
    random = np.random.default_rng(seed)

    def without_letters(word: str) -> str:
        pieces = (word[i : i + 4].lower().encode() for i in range(0, len(word), 4))
        signs = (chr(0x4E00 + zlib.crc32(piece) % 1500) for piece in pieces)
        return "".join(signs) if word.isalpha() else word

    texts = [Text.of(name, labelled, more)]
    size = int(random.choice([100, 300, 1000]))
    first = random.integers(max(1, len(labelled) - size))
    texts.append(Text.of(name, labelled[first : first + size], [], seed + 1))
    respell = str.lower if random.random() < 0.5 else without_letters
    part = [[(respell(word), label) for word, label in sentence] for sentence in labelled[:2000]]
    whole = [[word for word, _ in sentence] for sentence in part]
    whole += [list(map(respell, sentence)) for sentence in more[:1500]]
    return [*texts, Text.of(name, part, whole, seed + 2)]


def regular_text(seed: int) -> Text:
    """A made-up language of a few clean classes, as in logs or forms.

    Natural text alone would teach the networks to doubt even clear evidence.
    """
    random = np.random.default_rng([1, seed])
    closed = random.permutation(["DET", "ADP", "PRON", "AUX", "CCONJ"])[: random.integers(1, 5)]
    opened = ["NOUN", "VERB", "ADJ", "ADV", "PROPN"][: random.integers(2, 6)]
    most, affixed = random.choice([8, 30, 150, 500]), random.random() < 0.6

    def spelt(letters: int) -> str:
        return "".join(random.choice(list("aeioubdgklmnprst"), letters))

    def words(count: int, letters: int, ending: str) -> list[str]:
        return list(
            dict.fromkeys(spelt(letters + random.integers(3)) + ending for _ in range(count))
        )

    lexicon = {str(label): words(random.integers(2, 8), 2, "") for label in closed}
    for label in opened:
        lexicon[label] = words(random.integers(most // 2, most), 3, spelt(2 * affixed))
    labels, slope = list(lexicon), random.choice([0, 0.7, 1.1])
    chances = {label: np.arange(1.0, len(found) + 1) ** -slope for label, found in lexicon.items()}
    # Each label is followed by the next in a ring, or by one other.
    ring = random.permutation(len(labels))
    successors = {
        a: [b, b, random.choice(ring)] for a, b in zip(ring, np.roll(ring, 1), strict=True)
    }
    sentences = []
    for _ in range(random.choice([60, 200, 600])):
        state, sentence = ring[0], []
        for _ in range(random.integers(4, 12)):
            label = labels[state]
            chosen = random.choice(len(lexicon[label]), p=chances[label] / chances[label].sum())
            sentence.append((lexicon[label][chosen], label))
            state = random.choice(successors[state])
        sentences.append([*sentence, (".", "PUNCT")])
    return Text.of("regular", sentences, [], seed)


@dataclass
class Exercise:
    text: Text
    evidence: Evidence
    rows: np.ndarray
    """The words that are scored, which are drawn by their counts."""
    targets: np.ndarray
    """Labels × rows of weights that sum to 1."""
    scores: np.ndarray | None = None

    def features(self) -> Features:
        space = self.text.space
        regression = Regression(space, self.evidence, KERNEL_WEIGHTS)
        first = first_features(space, self.evidence, regression)
        if self.scores is None:
            return first
        return second_features(first, space, self.evidence, self.scores)


def draw_exercise(text: Text, random: np.random.Generator) -> Exercise:
    """What a user might give: a short or long list, lucky or not, and perhaps labelled tokens."""
    names, gold, words = np.array(text.labels, object), text.gold, text.corpus.words
    if random.random() < 0.12:  # A coarser tag set, in which one label is a ragbag.
        merged = random.random(len(names)) < random.uniform(0.2, 0.9)
        gold = np.column_stack([gold[:, ~merged], gold[:, merged].sum(axis=1)])
        names = np.append(names[~merged], "ragbag")
    totals, commonest = gold.sum(axis=1), gold.argmax(axis=1)
    size = random.choice([1, 2, 3, 3, 3, 3, 3, 3, 3, 4, 6, 10])
    pool = random.choice([1, 1, 2, 4, 4, 6])
    purity = 0 if pool == 1 else 0.8
    answered = np.argsort(-totals)[: random.choice([0] * 12 + [25, 60, 150, 300])]
    named, marked = [(1, 0), (0, 0), (0, 1), (0.7, 0.5)][random.choice(4, p=[0.45, 0.35, 0.1, 0.1])]
    knowledge, columns = Knowledge(), []
    labelled = random.choice([0] * 14 + [200, 500, 1000, 3000])
    drawn = random.poisson(gold * min(0.3, labelled / gold.sum()))
    for column, name in enumerate(names):
        fitting = np.flatnonzero((commonest == column) & (gold[:, column] > purity * totals))
        fitting = fitting[np.argsort(-gold[fitting, column], kind="stable")]
        chosen = [
            *random.permutation(fitting[: pool * size])[:size],
            *np.intersect1d(answered, fitting),
        ]
        if chosen:
            standard = standard_for(name, None)
            mark = (
                ("closed", "open")[standard.is_open]
                if standard and random.random() < marked
                else None
            )
            label = name if random.random() < named else f"label{column}"
            knowledge.prototypes.add(label, [words[word] for word in chosen], mark)
            for word in np.flatnonzero(drawn[:, column]):
                knowledge.tallies.words[words[word], label] = drawn[word, column]
            columns.append(column)
    evidence = Evidence.of(knowledge, text.corpus)
    weights = gold[:, columns].sum(axis=1) ** 0.8
    weights[evidence.examples] = 0
    chances = np.minimum(1, weights * WORDS_AN_EXERCISE / (weights.sum() + 1e-9))
    rows = np.flatnonzero(random.random(len(chances)) < chances).astype(np.int32)
    targets = gold[rows][:, columns].T / chances[rows]
    return Exercise(text, evidence, rows, np.ascontiguousarray(targets / targets.sum(), np.float32))


def slope(targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of Σ targets · (1 - p^q) / q."""
    chances = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    chances /= chances.sum(axis=0)
    pulls = targets * chances**Q
    return chances * pulls.sum(axis=0) - pulls


def fit_network(names: dict, examples: list[tuple[dict, np.ndarray]], seed: int) -> Network:
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(EPOCHS)])
    # Noise on what is measured of the labels keeps the network from knowing a set by them.
    measured = np.array([name != "constant" for name in names["labels"]], np.float32)[:, None]

    def batch(step: int) -> fitting.Batch:
        features, targets = examples[order[step]]
        noise = (
            LABEL_NOISE * measured * random.standard_normal(features["labels"].shape, np.float32)
        )
        return features | {"labels": features["labels"] + noise}, partial(slope, targets)

    return fitting.fit_network(names, UNITS, len(order), batch, random)


def calibrate(network: Network, examples: list[tuple[dict, np.ndarray]]) -> None:
    """Scales the scores to the least log loss, since the loss of training makes them too sure."""
    scored = [(network.output(network.hidden(features)), targets) for features, targets in examples]

    def log_loss(scale: float) -> float:
        return sum(
            (targets * (np.logaddexp.reduce(scale * scores, axis=0) - scale * scores)).sum()
            for scores, targets in scored
        )

    network.weights["output"] *= min(np.arange(0.2, 1.05, 0.05), key=log_loss)


def fit_networks(texts: list[Text], workers: int | None) -> list[Network]:
    random = np.random.default_rng(0)
    exercises = [draw_exercise(text, random) for text in texts for _ in range(LISTS_A_TEXT)]
    regular = map(regular_text, range(REGULAR_TEXTS))
    exercises += [draw_exercise(text, random) for text in regular for _ in range(3)]
    exercises = [exercise for exercise in exercises if len(exercise.rows)]
    networks = []
    for round_number in range(ROUNDS):
        found = list(ordered_map(lambda e: e.features().arrays(e.rows), exercises, workers))
        examples = [
            (features, e.targets) for (_, features), e in zip(found, exercises, strict=True)
        ]
        networks.append(fit_network(found[0][0], examples, round_number))
        calibrate(networks[-1], examples)
        if len(networks) < ROUNDS:
            scored = ordered_map(lambda e: networks[-1].scores(e.features()), exercises, workers)
            for exercise, scores in zip(exercises, list(scored), strict=True):
                exercise.scores = scores
    return networks


def mean_of(one: Network, other: Network) -> Network:
    """Unit 0 is linear, so theirs add up to one. The other units stand side by side."""
    weights = {
        kind: np.hstack(
            [
                sum(net.weights[kind][:, :1] * net.weights["output"][0] for net in (one, other)),
                *(net.weights[kind][:, 1:] for net in (one, other)),
            ]
        )
        for kind in one.names
    }
    output = np.hstack([1, one.weights["output"][1:], other.weights["output"][1:]]) / 2
    return Network(one.names, weights | {"output": output.astype(np.float32)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="FILE", help="under DIR")
    parser.add_argument("--more", nargs="+", default=MORE, metavar="FILE", help="likewise")
    parser.add_argument(
        "-o", type=Path, default=Path(fewform.tag.__file__).with_name("networks.json")
    )
    arguments = parser.parse_args()
    with single_threaded_blas():
        texts, more = [], []
        for seed, name in enumerate([*arguments.sets, *arguments.more]):
            own = texts if name in arguments.sets else more
            own += variants(name, *read_set(arguments.data / name), 3 * seed)
        *earlier, last = fit_networks(texts, None)
        wider = fit_networks(texts + more, None)[-1]
    fitting.write([*earlier, mean_of(last, wider)], arguments.o)


if __name__ == "__main__":
    main()
