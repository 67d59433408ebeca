"""Fits the weights in `fewform.fields.values` to the development sets, and prints them.

python benchmarks/tune_fields.py --data DIR [--encoder NAME]

With an encoder it fits those in `fewform.fields.resemblance` instead.
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from accuracy import text_of
from scipy.optimize import minimize

from fewform import FieldExtractor
from fewform.chain.spans import CLOSING, GOING, OPENING, expected
from fewform.fields import resemblance, values
from fewform.fields.examples import Examples
from fewform.fields.sampling import sampled, splitter_for
from fewform.fields.teacher import ValueTeacher
from fewform.formats import evidence
from fewform.model.inputs import Pretrained, Records, read_corpus

LABELLED = 0, 20
PENALTY = 0.002
# The list may rule out a gold role. The nearest roles that it allows are then the target.
AGAINST_GOLD = -8
# Where columns settle nearly everything, there is nothing to learn.
LEAST_FREE = 0.2


def traits_of(teacher: ValueTeacher, examples: Examples):
    """Those of pretrained vectors if there are any, as they are with the present weights."""
    size = len(teacher.sample.ids)
    if teacher.resemblance is None:
        return teacher.likeness.traits(examples, size)
    first = teacher.likeness.scores(examples, size)[0]
    predicted = teacher.resemblance.predicted_traits(examples, teacher.roles())[0]
    return [*teacher.resemblance.fixed_traits(examples, first), *predicted]


class Job:
    """One list for one text, with the traits of its development records."""

    def __init__(self, folder: Path, listed: Path, shown: int, pretrained: Pretrained) -> None:
        settings, texts = FieldExtractor(workers=1), []
        knowledge, dev = evidence.load(listed, folder / "dev.tsv", None, as_fields=True)
        text = Records(*read_corpus(text_of(folder), settings.tokenizer, texts=texts), texts)
        splitter = splitter_for(knowledge, [], text.corpus)
        sample = sampled(text, knowledge, dev, splitter, settings, pretrained)[0]
        teacher, size = ValueTeacher(sample, 1), len(sample.owners)
        teacher.examples = examples = Examples(sample, sample.owners < shown)
        self.sample, self.fields, self.transitions = sample, sample.fields, sample.no_transitions()
        self.bounds = sample.labelled_bounds[shown:] - sample.labelled_bounds[shown]
        held_out = slice(sample.labelled_bounds[shown], size)
        self.pins = sample.softened(teacher.constraints[held_out])
        nearest = np.maximum(sample.gold[held_out], AGAINST_GOLD) + self.pins
        self.gold = expected(nearest, self.transitions, self.bounds)
        self.traits = defaultdict(list)
        for role, name, table in traits_of(teacher, examples):
            self.traits[name].append((role, table if len(table) == 1 else table[held_out]))

    def posteriors(self, weights: dict[str, float]):
        traits = ((role, name, t) for name, own in self.traits.items() for role, t in own)
        scores = self.pins + values.weighted(self.sample, traits, weights, len(self.pins))
        fields = self.fields
        self.transitions[range(fields), range(fields)] = weights[values.SAME_FIELD]
        return scores, expected(scores, self.transitions, self.bounds)

    def loss(self, weights: dict[str, float], names: list[str]) -> tuple[float, np.ndarray]:
        """For each gold value, with its slopes."""
        (scores, found), gold, fields = self.posteriors(weights), self.gold, self.fields
        loss = found.log_z - np.vdot(scores.clip(-100), gold.roles)
        loss -= np.vdot(self.transitions, gold.transitions)
        slopes = (found.roles - gold.roles)[:, :, :fields].swapaxes(0, 1).copy()
        slopes[GOING] += slopes[OPENING]
        by_name = {values.SAME_FIELD: np.trace((found.transitions - gold.transitions)[:-2, :-2])}
        for name in set(names) - set(by_name):
            by_name[name] = sum(
                np.einsum("ij,ij", slopes[role], np.broadcast_to(table, slopes[role].shape))
                for role, table in self.traits.get(name, ())
            )
        number = gold.roles[:, CLOSING, :fields].sum()
        return loss / number, np.array([by_name[name] for name in names]) / number


def fitted(jobs: list[Job], weights: dict[str, float], steps: int = 40) -> dict[str, float]:
    jobs = [job for job in jobs if np.mean(job.pins[:, OPENING, job.fields] == 0) > LEAST_FREE]
    names = [name for name in weights if "known" not in name]
    spreads = [
        np.mean([t.std() for j in jobs for _, t in j.traits.get(name, ()) if len(t) > 1] or [1])
        for name in names
    ]
    scale = 1 / np.maximum(spreads, 0.2)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        tried = values.WEIGHTS | dict(zip(names, point * scale, strict=True))
        losses, slopes = zip(*(job.loss(tried, names) for job in jobs), strict=True)
        penalty = PENALTY * point
        return np.mean(losses) + penalty @ point / 2, np.mean(slopes, axis=0) * scale + penalty

    start = np.array([weights[name] for name in names]) / scale
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxfun": steps}).x
    return dict(zip(names, (best * scale).round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--encoder")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs = [
        Job(path.parent, listed, shown, Pretrained(encoder=given.encoder))
        for path in sorted(given.data.glob("fields/*/prototypes-values.txt"))
        for listed in sorted(path.parent.glob("prototypes*.txt"))
        for shown in LABELLED
    ]
    for name, weight in fitted(jobs, (resemblance if given.encoder else values).WEIGHTS).items():
        print(f'    "{name}": {weight},')


if __name__ == "__main__":
    main()
