"""Checking a prototype list against the text before any training."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

import regex

from fewform.data.corpus import Corpus
from fewform.data.forms import folded
from fewform.data.prototypes import Prototypes
from fewform.errors import InputError, quoted, warn
from fewform.text.words import WordSplitter

RARE_BELOW = 3

# Looking for what a word may have been meant as is slow, so only the first few get it.
_DIAGNOSED = 20
_SUGGESTED_FROM = 3000
_WORD_CHARACTER = regex.compile(r"\w")


def check_prototypes(prototypes: Prototypes, corpus: Corpus, splits: WordSplitter) -> None:
    """Warns of each doubtful prototype, and refuses a label that has none in the text."""
    diagnosed = 0
    rare, errors = [], []
    for label in prototypes.labels.values():
        faults = []
        for word, line in label.words.items():
            if word not in corpus.index:
                diagnosed += 1
                cause = _why_absent(word, corpus, splits) if diagnosed <= _DIAGNOSED else _ABSENT
                faults.append((f"{quoted(word)} {cause}", line))
            elif corpus.counts[corpus.index[word]] < RARE_BELOW:
                rare.append(f"{quoted(word)} ({label.name}, {corpus.counts[corpus.index[word]]}×)")
        if len(faults) == len(label.words):
            causes = " ".join(fault for fault, _ in faults[:3])
            errors.append((f"{label.name} has no prototype in the text. {causes}", label.line))
        else:
            for fault, line in faults:
                warn(f"{label.name}'s prototype {fault}", prototypes.source, line)
    if errors:
        message = " Also, ".join(error for error, _ in errors[:5])
        raise InputError(f"{message} Mend or remove the label.", prototypes.source, errors[0][1])
    if rare:
        listed = ", ".join(rare[:_DIAGNOSED]) + (", …" if len(rare) > _DIAGNOSED else "")
        message = f"rare in the text, so they teach little: {listed}. Add commoner words, or text."
        warn(f"these prototypes are {message}", prototypes.source)


_ABSENT = "is not in the text. Check its spelling, or choose a word that the text uses."


def _why_absent(word: str, corpus: Corpus, splits: WordSplitter) -> str:
    key = folded(word)
    if twins := _some(other for other in corpus.words if folded(other) == key):
        return f"is in the text only in another case or form, as {twins}. List that one."
    pieces = splits(word)
    if len(pieces) > 1 and all(piece in corpus.index for piece in pieces):
        marks = "".join(dict.fromkeys(_WORD_CHARACTER.sub("", word)))
        remedy = f"Pass --word-characters {marks!r}" if marks.strip() else "List one of those"
        return (
            f"is not in the text as one token: raw text splits it into {_some(iter(pieces))}. "
            f"{remedy}, or pass --tokenized if the text is already split."
        )
    if hosts := _some(other for other in corpus.words if word in other):
        return (
            f"is in the text only inside longer tokens, such as {hosts}. List a whole token, or "
            "split the text yourself and pass --tokenized."
        )
    if near := get_close_matches(word[:40], corpus.words[:_SUGGESTED_FROM], 1, 0.8):
        return f"is not in the text. Did you mean {quoted(near[0])}?"
    return _ABSENT


def _some(words: Iterator[str]) -> str:
    return ", ".join(map(quoted, islice(words, 3)))
