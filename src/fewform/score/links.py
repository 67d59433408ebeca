"""The alignment error rate."""

from dataclasses import dataclass

from fewform.errors import InputError, warn
from fewform.formats.links import LinkSource, load


@dataclass(frozen=True)
class LinkScores:
    pairs: int
    aer: float
    precision: float
    recall: float
    f1: float


def score_links(gold: LinkSource, predicted: LinkSource) -> LinkScores:
    """Gold may cover only the first pairs. A possible link is not missed, and not wrong."""
    (truths, gold_name), (guesses, name) = load(gold), load(predicted)
    while truths and not (truths[-1].sure or truths[-1].possible) and len(truths) > len(guesses):
        truths.pop()
    if not any(truth.sure for truth in truths):
        raise InputError("has no links to score.", gold_name or "the gold links")
    if len(guesses) < len(truths):
        message = f"has {len(guesses):,} lines, but gold has {len(truths):,}. Align the same pairs."
        raise InputError(message, name or "the prediction")
    if len(guesses) > len(truths):
        warn(f"only the first {len(truths):,} of {len(guesses):,} pairs have gold links.")
    made = wanted = sure = allowed = 0
    for truth, guess in zip(truths, guesses, strict=False):
        links = guess.sure | guess.possible
        made, wanted = made + len(links), wanted + len(truth.sure)
        sure += len(links & truth.sure)
        allowed += len(links & (truth.sure | truth.possible))
    precision, recall = allowed / max(made, 1), sure / wanted
    f1 = 2 * precision * recall / (precision + recall or 1)
    return LinkScores(len(truths), 1 - (sure + allowed) / (made + wanted), precision, recall, f1)
