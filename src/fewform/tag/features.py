"""What the networks are shown in each round.

A bare factor only brings its feature to about -3 to 3, and a bare small number keeps a log or a
quotient finite. Neither is tuned, since the networks are fitted to whatever comes out.

Saved models have networks that were fitted to these features, and explain themselves by them. So
add a feature in place of changing one, and fit the networks again with `benchmarks/tune_tagger.py`.
"""

import numpy as np

from fewform.data.arrays import Floats, Longs
from fewform.nn.network import Features, Rows
from fewform.runtime.matrices import one_hot, row_sums, softmax, unit_rows
from fewform.tag.evidence import Evidence
from fewform.tag.regression import Regression
from fewform.tag.standards import standard_for
from fewform.words.space import WordSpace
from fewform.words.traits import RARE_COUNT

# Enough words to measure the mean and spread of a label's scores.
_SAMPLE = 1000
# Counts are banded by their log. Above the last band, too few words are left to tell bands apart.
_COUNT_BANDS = 8
# The usual shares of labels are worth this many labelled tokens.
_SAMPLE_PRIOR = 150
# The middle of the labels' log shares, which becomes 0, like a share that is not known.
_USUAL_LOG_SHARE = -3.5
# A label's neighbours are mixed with so many words' worth of all labels', as a small label has few.
_NEIGHBOUR_PRIOR = 5
_LABEL_VIEWS = "context", "company", "suffix", "paradigm", "alternation"
_LABEL_TRAITS = (
    "length",
    "burstiness in class",
    "breaks before",
    "breaks after",
    "rare words before",
    "rare words after",
)


def first_features(space: WordSpace, evidence: Evidence, regression: Regression) -> Features:
    """How much each word is like each label's prototypes, and what kind of label each is."""
    examples, targets, counts = regression.examples, regression.targets, space.lexicon.counts
    averaging = (targets / (targets.sum(axis=0) + 1e-6)).T

    # Some labels score high for any word. Measure that on words drawn by the root of their count.
    reach = np.sqrt(counts).cumsum()
    places = np.linspace(0, reach[-1], min(_SAMPLE, len(counts)), endpoint=False)
    usual = regression.scores(np.searchsorted(reach, places).astype(np.int32))
    usual_mean, usual_spread = usual.mean(axis=1)[:, None], usual.std(axis=1)[:, None] + 1e-3

    labels = _standard_features(evidence, counts)
    for name, values in space.traits.items():
        labels[f"prototypes' {name}"] = averaging @ values[examples]
    frequency, sizes = labels["prototypes' count in any case"], np.log(targets.sum(axis=0) + 0.1)
    centres = {
        name: averaging @ space.view(name)[examples] for name in ("context", "suffix", "paradigm")
    }
    is_rare = (counts <= max(RARE_COUNT, int(counts.min()))).astype(np.float32)
    rare_centre = is_rare @ space.view("context") / is_rare.sum()
    ones = np.ones(len(averaging), np.float32)
    labels |= {
        "constant": ones,
        "labels": ones * np.log(len(ones) / 16),
        "prototypes": ones * (sizes.mean() - 1),
        "prototypes, against other labels'": sizes - sizes.mean(),
        "prototypes' count, against other labels'": frequency - np.median(frequency),
        "prototypes' agreement": 2 * (centres["context"] ** 2).sum(axis=1),
        "prototypes' likeness to rare words": 6 * centres["context"] @ rare_centre,
    }

    shapes, twins = space.lexicon.groups["shape"], space.lexicon.groups["folded"]
    by_shape = averaging @ one_hot(shapes)[examples].toarray()
    by_twin = np.minimum(one_hot(twins)[examples].T @ targets, 1)
    by_alternation = space.lexicon.alternations[examples].T @ averaging.T

    def pairs(rows: Rows) -> dict[str, Floats]:
        scores = regression.scores(rows)
        return {
            "regression": 10 * scores,
            "regression's lead": 10 * _lead(scores),
            "regression, against other words'": (scores - usual_mean) / (2 * usual_spread),
            "prototypes' shape": by_shape[:, shapes[rows]],
            "prototypes' ending": 2 * centres["suffix"] @ space.view("suffix")[rows].T,
            "prototypes' paradigm": 2 * centres["paradigm"] @ space.view("paradigm")[rows].T,
            "prototypes' alternations": 3 * (space.lexicon.alternations[rows] @ by_alternation).T,
            "twin of a prototype": 2 * by_twin[twins[rows]].T,
            "standard share": _standard_share(labels, rareness(space, rows)),
        }

    return Features(space.traits, labels, pairs)


def second_features(
    first: Features, space: WordSpace, evidence: Evidence, scores: Floats
) -> Features:
    """What the first round's guesses for all the words say about each one."""
    lexicon, chances = space.lexicon, softmax(scores)
    guesses = beliefs(chances, evidence)
    counts = lexicon.counts.astype(np.float32)
    roots = np.sqrt(counts)[:, None]
    weighted = guesses * roots
    sure = weighted * guesses + np.float32(1e-12)

    # Of the prototypes' own traits, only those that tell how large a label is still matter.
    kept = "count", "rare words in class", "agreement", "likeness"
    labels = {
        name: values
        for name, values in first.labels.items()
        if not name.startswith("prototypes' ") or name.removeprefix("prototypes' ").startswith(kept)
    }
    tokens = counts @ guesses + 1e-6
    for name, standard, shares in (
        ("share", "standard share", tokens / counts.sum()),
        (
            "share of words",
            "standard share of rare words",
            np.ones_like(counts) @ guesses / len(counts),
        ),
    ):
        labels[name] = (_log(shares) - _USUAL_LOG_SHARE) / 2
        labels[f"{name} below the standard"] = 2 * (
            labels[standard] - labels["standard"] * labels[name]
        )
    labels["prototypes' part"] = _log(
        counts[evidence.examples] @ guesses[evidence.examples] / tokens
    )
    traits = np.array([np.ones_like(counts), *(space.traits[name] for name in _LABEL_TRAITS)])
    by_label, overall = traits @ sure, traits @ roots
    for name, sums, usual in zip(_LABEL_TRAITS, by_label[1:], overall[1:], strict=True):
        labels[f"words' {name}"] = 2 * (sums / by_label[0] - usual / overall[0])

    bands = np.minimum(np.log2(counts).astype(np.int32), _COUNT_BANDS - 1)
    by_band = _log_shares(one_hot(bands).T @ guesses + np.float32(0.1))
    by_class = _log_shares(space.classes.T @ weighted + np.float32(0.01))
    by_twins = one_hot(lexicon.groups["folded"]).T @ weighted
    sums = sure.T @ space.vectors
    centres = {name: unit_rows(sums[:, space.columns[name]]) for name in _LABEL_VIEWS}
    sides, pooled, damped = {}, space.surroundings.pooled(guesses), guesses / roots
    for side, offset in ("before", -1), ("after", 1):
        beside = (space.surroundings.sides[offset] @ pooled)[:-1]
        together = damped.T @ beside
        anywhere = together.sum(axis=0) / together.sum() + 1e-9
        together += _NEIGHBOUR_PRIOR * anywhere
        sides[side] = beside, _log(together / row_sums(together) / anywhere, 0.01)

    def pairs(rows: Rows) -> dict[str, Floats]:
        twins = by_twins[lexicon.groups["folded"][rows]] - weighted[rows]
        features: dict[str, Floats] = {
            "first round": _log(chances[rows]).T / 2,
            "standard share": _standard_share(labels, rareness(space, rows)),
            "words as common": by_band[bands[rows]].T,
            "words in its classes": (space.classes[rows] @ by_class).T,
            "its twins": (3 * twins / (row_sums(twins) + roots[rows] / 2)).T,
        }
        for name, centre in centres.items():
            features[f"words' {name}"] = 2 * centre @ space.view(name)[rows].T
        features["context's lead"] = _lead(features["words' context"])
        for side, (beside, affinities) in sides.items():
            fit = affinities @ beside[rows].T / (counts[rows] + 1)
            features[f"labels {side}"] = 2 * np.maximum(_lead(fit), -3)
        return features

    return Features(first.words, labels, pairs)


def beliefs(chances: Floats, evidence: Evidence) -> Floats:
    """Words × labels of probabilities, in which each example has the labels that it was given."""
    probabilities = chances.copy()
    probabilities[evidence.examples] = evidence.targets
    return probabilities


def rareness(space: WordSpace, rows: Rows) -> Floats:
    """From 0 for the commonest word to near 1 for one seen once. Squared, so that it rises late."""
    return np.asarray((space.traits["rarity"][rows] / 3) ** 2)


def _standard_features(evidence: Evidence, counts: Longs) -> dict[str, Floats]:
    """What a label's name, its mark and labelled sentences say. It is 0 if they say nothing."""
    standards = list(map(standard_for, evidence.labels, evidence.marks))
    marks = [s.is_open if s else mark for s, mark in zip(standards, evidence.marks, strict=True)]
    known = np.array([standard is not None for standard in standards])
    shares = np.array([(s.tokens, s.rare_tokens) if s else (1, 1) for s in standards]).T / 100
    if evidence.is_a_sample and evidence.tallies.sum() >= _SAMPLE_PRIOR:
        in_text = np.append(counts, 0)[np.minimum(evidence.tallied, len(counts))]
        seen = np.stack([in_text >= 0, in_text <= RARE_COUNT]) @ evidence.tallies
        priors = np.array([[_SAMPLE_PRIOR], [_SAMPLE_PRIOR / 3]])
        shares = (seen + priors * shares) / (seen.sum(axis=1, keepdims=True) + priors)
        known[:] = True
    common, rare = known * (_log(shares, 3e-4) - _USUAL_LOG_SHARE) / 2
    features = {
        "open": [{True: 1, False: -1, None: 0}[mark] for mark in marks],
        "standard": known,
        "standard share": common,
        "standard share of rare words": rare,
    }
    return {name: np.array(values, np.float32) for name, values in features.items()}


def _standard_share(labels: dict[str, Floats], mix: Floats) -> Floats:
    """Labels × words: a label's usual share among words as rare as these."""
    common, rare = labels["standard share"], labels["standard share of rare words"]
    return np.asarray(common[:, None] + np.outer(rare - common, mix))


def _log(values: Floats, floor: float = 1e-3) -> Floats:
    return np.asarray(np.log(values + np.float32(floor)))


def _log_shares(sums: Floats) -> Floats:
    return _log(sums / row_sums(sums)) / 2


def _lead(scores: Floats) -> Floats:
    """How far each label is behind the best one."""
    return np.asarray(scores - scores.max(axis=0))
