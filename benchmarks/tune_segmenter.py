"""Fits the networks that weigh the default segmenter's features, and writes `networks.json`.

    python benchmarks/tune_segmenter.py --data DIR

Each exercise is a word list, whole or cut down, with the boundaries of its train and dev words.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import fitting
import numpy as np
from scipy.special import expit

import fewform.segment
from fewform import score_morphs
from fewform.data.morphs import cut_at
from fewform.formats.counts import counted_words
from fewform.formats.morphs import segmented
from fewform.nn.network import Network
from fewform.runtime.parallel import single_threaded_blas
from fewform.segment import features
from fewform.segment.evidence import Evidence, labelled_cuts
from fewform.segment.lattice import Lattice, letter_chances
from fewform.segment.letters import Letters
from fewform.segment.model import THRESHOLD

# The weights ship with fewform, so data that is for non-commercial use only stays out.
NOT_FITTED = {"tsez"}
# One network guesses from the strings alone, and one decides after the lattice.
ROUNDS = 2
UNITS = 24
STEPS = 600
# How many gaps a step draws from each list.
GAPS_A_LIST = 40
RATE = 0.02
# With so few languages, only strong decay keeps the weights fit for another one.
DECAY = 0.4
# Noise that a list's gaps share keeps the network from knowing a language by its means. It is in
# standard deviations of each feature.
NOISE = 0.12


@dataclass
class Exercise:
    language: str
    words: list[str]
    counts: np.ndarray
    evidence: Evidence
    weight: int
    scores: np.ndarray | None = None
    found: dict = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.letters = Letters.of(self.words)
        chances = letter_chances(self.letters)
        self.first = features.first_features(self.letters, self.counts, chances)
        self.lattice = Lattice(self.letters, chances, {})
        self.given = self.evidence.given(self.words, self.letters)

    def look(self) -> None:
        """Finds the features of the next round."""
        self.found = self.first
        if self.scores is not None:
            self.found = features.second_features(
                self.first, self.letters, self.lattice, self.scores
            )
        self.taught = features.stacked(self.found)["pairs"][:, 0, self.given >= 0].T.copy()
        self.truth = self.given[self.given >= 0]

    def f1(self, gold: Path) -> float:
        is_cut = self.letters.by_place(expit(self.scores) > THRESHOLD)
        places = zip(self.words, self.letters.starts, strict=False)
        found = [cut_at(w, np.flatnonzero(is_cut[start : start + len(w)])) for w, start in places]
        return score_morphs(gold, found).f1


def exercises_of(folder: Path, random: np.random.Generator) -> list[Exercise]:
    """The whole list first; then labelled words alone, with and without their counts."""
    counts = counted_words((folder / "words.txt").read_text("utf-8").splitlines())[0]
    evidence = Evidence({}, labelled_cuts(segmented([folder / "train.tsv", folder / "dev.tsv"])))
    found = []
    for size, has_counts, weight in (None, True, 3), (2000, False, 1), (600, True, 1):
        words = random.permutation(list(evidence.labelled))[:size].tolist() if size else counts
        words = sorted(sorted(words), key=len)
        numbers = np.array([counts[word] if has_counts else 1 for word in words])
        found.append(Exercise(folder.name, words, numbers, evidence, weight))
    return found


def fit(exercises: list[Exercise], seed: int) -> Network:
    random = np.random.default_rng(seed)
    names = {"pairs": list(exercises[0].found), "words": [], "labels": ["constant"]}
    drawn = [e for e in exercises for _ in range(e.weight)]

    means = np.mean([e.taught.mean(axis=0) for e in drawn], axis=0)
    spreads = np.sqrt(np.mean([np.square(e.taught - means).mean(axis=0) for e in drawn], axis=0))

    def batch(step: int) -> fitting.Batch:
        rows = [random.integers(len(e.truth), size=GAPS_A_LIST) for e in drawn]
        values = np.array([e.taught[own] for e, own in zip(drawn, rows, strict=True)])
        truth = np.concatenate([e.truth[own] for e, own in zip(drawn, rows, strict=True)])
        values = (values - means) / spreads
        values += NOISE * random.standard_normal((len(drawn), 1, values.shape[2]), np.float32)
        found = dict(enumerate(values.reshape(len(truth), -1).T))
        return features.stacked(found), lambda scores: (expit(scores) - truth) / len(truth)

    network = fitting.fit_network(names, UNITS, STEPS, batch, random, RATE, DECAY)
    # From here on it takes the features as they are.
    network.weights["pairs"] /= spreads[:, None]
    network.weights["labels"] -= means @ network.weights["pairs"]
    return network


def fit_rounds(exercises: list[Exercise], left_out: bool) -> list[Network]:
    """A round's input is scored by a network that never met the language, as a user's will be."""
    networks = []
    for number in range(ROUNDS):
        for exercise in exercises:
            exercise.look()
        fitted = [e for e in exercises if e.language not in NOT_FITTED]
        networks.append(fit(fitted, number))
        if left_out or number < ROUNDS - 1:
            for language in dict.fromkeys(e.language for e in exercises):
                network = fit([e for e in fitted if e.language != language], number)
                for exercise in (e for e in exercises if e.language == language):
                    exercise.scores = features.scores(network, exercise.found)
    return networks


def all_exercises(data: Path) -> list[Exercise]:
    random = np.random.default_rng(0)
    folders = sorted(path.parent for path in data.glob("segment/*/words.txt"))
    return [exercise for folder in folders for exercise in exercises_of(folder, random)]


def left_out(data: Path, split: str) -> list[float]:
    """Each language's F1 on its whole list."""
    fit_rounds(exercises := all_exercises(data), left_out=True)
    return [e.f1(data / "segment" / e.language / split) for e in exercises[::3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    with single_threaded_blas():
        networks = fit_rounds(all_exercises(parser.parse_args().data), left_out=False)
    fitting.write(networks, Path(fewform.segment.__file__).with_name("networks.json"))


if __name__ == "__main__":
    main()
