"""Which words to ask about, which fields need help, and why a token is in its field."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fewform.chain.spans import GOING, OPENING
from fewform.data.advice import Explanation, Suggestion, Usage, ranked_reasons
from fewform.data.arrays import Floats
from fewform.data.forms import folded
from fewform.data.privacy import is_private
from fewform.data.prototypes import Prototypes
from fewform.data.sentence import Sentence
from fewform.errors import quoted
from fewform.fields import features
from fewform.fields.features import BOUNDARY, IN_CONTEXT, LAYOUT
from fewform.fields.finder import NO_ENTRY
from fewform.fields.listed import Matched
from fewform.fields.model import FieldModel
from fewform.words.features import CLASSES, PLACES, windows

# How many words with the same guess a suggestion shows: a line's worth.
_SIMILAR = 6
# Added to the doubt about a word, since one that seems sure may still be wrong.
_LEAST_DOUBT = 0.15
_TINY = 1e-30
# A field is unlearnt if the model itself expects an F1 under this.
_UNLEARNT = 0.45
_DOUBTFUL_VALUES = 3
_BY_PLACE = {-2: "two before", -1: "before", 1: "after", 2: "two after"}


def usage_in(model: FieldModel) -> Usage:
    is_word = [any(map(str.isalnum, word)) and not is_private(word) for word in model.words]
    worth, shares = (table.astype(np.float32) for table in (model.uses * is_word, model.shares))
    return Usage(model.words, model.uses, worth, shares, model.labels)


def suggestions(
    usage: Usage, prototypes: Prototypes, wanted: int, without: frozenset[str]
) -> list[Suggestion]:
    """Common words that are not surely in one field, but not spread over all either.

    Each pick makes the others with its guess worth less, so that the fields take turns.
    """
    words, guesses, sure = usage.words, usage.shares.argmax(axis=1), usage.shares.max(axis=1)
    stakes = usage.worth * (1 + _LEAST_DOUBT - sure) * sure**2
    listed = set(map(folded, prototypes.labels_by_word()))
    groups: dict[int, list[int]] = {}
    for row in np.argsort(-stakes, kind="stable")[: np.count_nonzero(stakes)].tolist():
        if words[row] not in without and folded(words[row]) not in listed:
            groups.setdefault(int(guesses[row]), []).append(row)
    ranked = sorted(
        (-stakes[row] / np.sqrt(turn), row)
        for rows in groups.values()
        for turn, row in enumerate(rows[:wanted], 1)
    )
    return [
        Suggestion(
            words[row],
            usage.labels[guesses[row]],
            round(float(sure[row]), 4),
            int(usage.uses[row]),
            [words[i] for i in groups[guesses[row]][: _SIMILAR + 1] if i != row][:_SIMILAR],
        )
        for _, row in ranked[:wanted]
    ]


def unlearnt_fields(model: FieldModel, records: Sequence[Sentence]) -> dict[str, str]:
    """For each field whose values the model is unsure of in these records, what to do."""
    roles = model.roles(matched := model.listed(records))
    firsts, ends, labels, chances = spans = model.spans(roles, matched.parts.bounds)
    confidences, numbers = model.confidences(spans, matched), roles[:, OPENING].sum(axis=0)
    texts, advice = matched.parts.texts(records, firsts, ends), {}
    for field, name in enumerate(model.labels[:-1]):
        own = np.flatnonzero(labels == field)
        if 2 * confidences[own].sum() >= _UNLEARNT * max(len(own) + numbers[field], 1):
            continue
        doubts = defaultdict[str, float](float)
        for span in own.tolist():
            doubts[texts[span]] += 1 - chances[span]
        unlisted = [value for value in doubts if value not in model.listed.examples]
        values = sorted(unlisted, key=lambda value: -doubts[value])[:_DOUBTFUL_VALUES]
        check = f" Under their labels or O, list {', '.join(map(quoted, values))}." * bool(values)
        advice[name] = (
            f"{name} looks unlearnt. Add more of its values to the list, or a line such as "
            f"'{name} (after): word' or '{name} (regex): ...', or label some 20 records.{check}"
        )
    return advice


def explain(model: FieldModel, words: Sequence[str], position: int) -> Explanation:
    """Of the token's first part."""
    position = range(len(words))[position]
    record = Sentence(list(words), " ".join(words))
    matched, decoded = model.listed([record]), model.decode([record])
    places = matched.parts.places
    part = position if places is None else int(np.searchsorted(places[:, 0], position))
    roles = model.roles(matched)[part, :, : len(model.labels)]
    chances, best = roles[OPENING] + roles[GOING], int(decoded.labels[position])
    second = next(k for k in np.argsort(-chances, kind="stable").tolist() if k != best)
    label, confidence = model.labels[best], float(decoded.confidences[position])
    entry, limit = matched.examples.entries[part], None
    if entry != NO_ENTRY:
        limit = f"it matches {quoted(str(model.listed.examples[entry]))} in the list"
    if chances[second] == 0:
        return Explanation(words[position], label, confidence, None, limit, [], [])
    weights = {
        cause: float(scores[GOING, best] - scores[GOING, second])
        for cause, scores in _scores_by_cause(model, matched, part).items()
    }
    odds = float(np.log(chances[best] + _TINY) - np.log(chances[second]))
    weights["the rest of the record"] = odds - sum(weights.values())
    reasons = ranked_reasons(weights)
    return Explanation(words[position], label, confidence, model.labels[second], limit, reasons, [])


def _scores_by_cause(model: FieldModel, matched: Matched, part: int) -> dict[str, Floats]:
    """Each is 3 × padded labels."""
    parts, found = matched.parts, defaultdict[str, Floats](lambda: np.zeros(1, np.float32))
    spellings = [*parts.spellings, BOUNDARY]
    keys, described, by_vectors = model.described(spellings)
    around = windows(parts.ids, parts.bounds, len(spellings) - 1)
    found["words like it"] = by_vectors[around[part, 0]]
    causes, own = list(IN_CONTEXT), list(features.context_keys(described, around, matched)[part])
    for column, (place, template) in enumerate(LAYOUT.columns):
        causes.append(_cause(place, template))
        own.append(keys[around[part, PLACES.index(place)], column])
    for cause, scores in zip(causes, model.weights_of(np.array(own)[:, None]), strict=True):
        found[cause] = found[cause] + scores
    return {cause: scores.reshape(3, -1) for cause, scores in found.items()}


def _cause(place: int, template: str) -> str:
    if place:
        return f"the word {_BY_PLACE[place]}"
    if template in CLASSES:
        return "words like it"
    if template in ("outline", "size"):
        return "its shape"
    return "the word itself" if template in ("folded", "written") else "its beginning and ending"
