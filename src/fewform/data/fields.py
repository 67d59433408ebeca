"""Fields as runs of tokens, and the codec between runs and a label for each token."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Doubles, Ids, Longs

OUTSIDE = "O"
"""The label of a token that belongs to no field."""
UNLABELLED = ""
"""The label of a token, or of a run, of which nothing is known."""
UNNAMED = "SPAN"
"""The field that a bare B, I, E or S stands for."""

# The prefixes of a run's first, inner and last token, and of a run of one token.
_PREFIXES = {"BIO": "BIIB", "IOB1": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
_OPENING, _CLOSING, _GOING_ON = set("BSU"), set("ELSU"), set("IMEL")
_PREFIXED = re.compile(r"([BIMELSU])(?:[-_](.+))?", re.I | re.A)
_NO_FIELD = {OUTSIDE, UNLABELLED, "_"}


class Run(NamedTuple):
    """The tokens from `first` up to, but without, `end`. Two runs may share a token."""

    label: str
    first: int
    end: int
    confidence: float | None = None
    skipped: int = 0
    """How many characters of the first token lie before the value."""
    trimmed: int = 0
    """How many of the last token lie after it."""


class Span(NamedTuple):
    """A field's value. `start` and `end` count code points in the original text."""

    label: str
    text: str
    start: int
    end: int
    confidence: float | None


def find_runs(
    ids: Ids,
    names: Sequence[str],
    bounds: Longs,
    opens: NDArray[np.bool_] | None = None,
    confidences: Doubles | None = None,
) -> list[list[Run]]:
    """The runs of each sequence `ids[bounds[s]:bounds[s + 1]]`, where `names[id]` is a label.

    A run begins where the id changes, and where `opens` says so. It is as sure as its least token.
    """
    is_edge = np.ones(len(ids) + 1, np.bool_)
    is_edge[1:-1] = ids[1:] != ids[:-1]
    is_edge[bounds] = True
    if opens is not None:
        is_edge[:-1] |= opens
    edges = np.flatnonzero(is_edge)
    firsts, ends = edges[:-1], edges[1:]
    owners = np.searchsorted(bounds, firsts, "right") - 1
    columns = [np.array(names, object)[ids[firsts]], firsts - bounds[owners], ends - bounds[owners]]
    if confidences is not None:
        columns.append(np.minimum.reduceat(confidences, firsts))
    found: list[list[Run]] = [[] for _ in bounds[1:]]
    runs = map(Run, *(column.tolist() for column in columns))
    for owner, run in zip(owners.tolist(), runs, strict=True):
        if run.label != OUTSIDE:
            found[owner].append(run)
    return found


@dataclass(frozen=True)
class Scheme:
    """How one file writes fields as labels. Ill-formed sequences are read as seqeval reads them."""

    parts: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The prefix and the field of each label that has a prefix. Other labels are plain."""

    @classmethod
    def of(cls, labels: Iterable[str], plain: Collection[str] = ()) -> "Scheme":
        """Decided from all of a file's labels, since `E-MAIL` alone could be either kind.

        The labels in `plain` are known to name fields.
        """
        labels = set(labels) - _NO_FIELD
        matches = filter(None, map(_PREFIXED.fullmatch, labels - set(plain)))
        parts = {match[0]: (match[1].upper(), match[2] or UNNAMED) for match in matches}
        by_field = defaultdict[str, set[str]](set)
        for prefix, name in parts.values():
            by_field[name].add(prefix)
        # Only a scheme gives one field both a beginning and a continuation.
        paired = [own for own in by_field.values() if "B" in own and own & _GOING_ON]
        if labels - {"o"} != parts.keys():
            used = set[str]().union(*paired)
            used |= _CLOSING - _GOING_ON if used & _CLOSING else set()
            return cls({k: part for k, part in parts.items() if part[0] in used and k[1:]})
        usual = {label[0] for label in parts if label[1:2] == "-"}
        if paired or usual & {"B", "I"} or usual in ({"S"}, {"U"}):
            return cls(parts | {"o": ("", OUTSIDE)})
        return cls()

    def name(self, label: str) -> str:
        """The label's field, or OUTSIDE, or UNLABELLED."""
        if label in self.parts:
            return self.parts[label][1]
        return UNLABELLED if label == "_" else label

    def runs(self, sequences: Sequence[Sequence[str]]) -> list[list[Run]]:
        """The fields of each sequence of labels."""
        flat = list(chain.from_iterable(sequences))
        codes = {label: code for code, label in enumerate(dict.fromkeys(flat))}
        tokens = np.array([codes[label] for label in flat], np.int32)
        names = [self.name(label) or OUTSIDE for label in codes]
        prefixes = [self.parts.get(label, ("", ""))[0] for label in codes]
        opens = np.array([prefix in _OPENING for prefix in prefixes], np.bool_)[tokens]
        opens[1:] |= np.array([prefix in _CLOSING for prefix in prefixes], np.bool_)[tokens[:-1]]
        # The labels of one field share the code of one of them.
        shared = {name: code for code, name in enumerate(names)}
        ids = np.array([shared[name] for name in names], np.int32)[tokens]
        bounds = np.fromiter(accumulate(map(len, sequences), initial=0), np.int64)
        return find_runs(ids, names, bounds, opens)


def schemes_of(files: Sequence[set[str]], plain: Collection[str] = ()) -> list[Scheme]:
    """For each file's labels. One with too few to show a scheme follows the others, if it can."""
    schemes = [Scheme.of(labels, plain) for labels in files]
    shown = {label for scheme in schemes for label in scheme.parts}
    names = {*plain, *(name for scheme in schemes for _, name in scheme.parts.values())}
    for number, labels in enumerate(files):
        if shown and not schemes[number].parts:
            joint = Scheme.of(labels | shown, names)
            if labels - _NO_FIELD <= joint.parts.keys():
                schemes[number] = joint
    return schemes


def labels_of(runs: Iterable[Run], length: int, scheme: str | None = None) -> list[str]:
    """Plain labels, or those of "BIO", "IOB1", "BIOES", "BILOU" or "BMES".

    A token that several runs share belongs to the first.
    """
    labels, before, done = [OUTSIDE] * length, None, 0
    for run in runs:
        label, first, end = run.label, max(run.first, done), run.end
        if first >= end:
            continue
        done = end
        if scheme is None or label == UNLABELLED:
            labels[first:end] = [label] * (end - first)
            continue
        opening, inner, closing, single = tuple(_PREFIXES[scheme])
        if scheme == "IOB1" and before != (label, first):
            opening = single = inner
        prefixes = single if end - first == 1 else opening + inner * (end - first - 2) + closing
        labels[first:end] = [f"{prefix}-{label}" for prefix in prefixes]
        before = label, end
    return labels
