"""Checking a prototype list against the text before any training."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

import regex

from fewform.data.corpus import Vocabulary
from fewform.data.forms import folded
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import kept_form
from fewform.errors import InputError, quoted, warn
from fewform.text.words import WordSplitter

# A prototype seen less often has too few contexts to be compared by.
RARE_BELOW = 3

# Looking for what a word may have been meant as is slow, so only the first few get it.
_DIAGNOSED = 20
# Prototypes are common words, so a misspelt one is looked for among so many of the commonest.
_SUGGESTED_FROM = 3000
_WORD_CHARACTER = regex.compile(r"\w")


def check_knowledge(knowledge: Knowledge, corpus: Vocabulary, splits: WordSplitter) -> None:
    """Warns of each doubtful prototype, and refuses a label that has no example in the text."""
    prototypes, dictionary = knowledge.prototypes, knowledge.dictionary
    given = [
        *knowledge.tallies.words,
        *((w, label) for w, labels in dictionary.items() for label in labels),
    ]
    exemplified = {label for word, label in given if kept_form(word, corpus.index) in corpus.index}
    exemplified.update(knowledge.votes.labels)
    if given and not exemplified and not prototypes.labels:
        raise InputError("no word of the labelled sentences or the dictionary is in the text.")
    if len(dictionary) > 1 and corpus.index.keys().isdisjoint(dictionary):
        warn("no word of the dictionary is in the text. Are its columns swapped?")
    stated = [
        *knowledge.tallies.words,
        *((w, k.name) for k in prototypes.labels.values() for w in k.words),
    ]
    if ruled_out := [pair for pair in stated if pair[1] not in dictionary.get(pair[0], pair[1:])]:
        pairs = _some(f"{word}/{label}" for word, label in ruled_out)
        warn(f"the dictionary overrules {len(ruled_out)} labels given elsewhere, such as {pairs}.")
    diagnosed = 0
    rare, errors = [], []
    for label in prototypes.labels.values():
        faults = []
        for word, line in label.words.items():
            if (kept := kept_form(word, corpus.index)) not in corpus.index:
                diagnosed += 1
                cause = _why_absent(word, corpus, splits) if diagnosed <= _DIAGNOSED else _ABSENT
                faults.append((f"{quoted(word)} {cause}", line))
            elif (uses := corpus.counts[corpus.index[kept]]) < RARE_BELOW:
                rare.append(f"{quoted(word)} ({label.name}, {uses}×)")
        for pattern, line in label.patterns.items():
            if not any(map(pattern.matches, corpus.words)):
                faults.append((f"{quoted(str(pattern))} matches no word of the text.", line))
        if len(faults) == len(label.words) + len(label.patterns) and label.name not in exemplified:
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


def _why_absent(word: str, corpus: Vocabulary, splits: WordSplitter) -> str:
    key = folded(word)
    if twins := _some(other for other in corpus.words if folded(other) == key):
        return f"is in the text only in another case or form, as {twins}. List that one."
    pieces = splits(word)
    if len(pieces) > 1 and all(piece in corpus.index for piece in pieces):
        signs = "".join(dict.fromkeys(_WORD_CHARACTER.sub("", word)))
        remedy = f"Pass --word-characters {signs!r}" if signs.strip() else "List one of those"
        return (
            f"is not in the text as one token: raw text splits it into {_some(iter(pieces))}. "
            f"{remedy}, or pass --tokenized if the text is already split."
        )
    if hosts := _some(other for other in corpus.words if word in other):
        return (
            f"is in the text only inside longer tokens, such as {hosts}. List a whole token, or "
            "split the text yourself and pass --tokenized. A clitic with an apostrophe is split "
            "off when training reads raw text."
        )
    if near := get_close_matches(word[:40], corpus.words[:_SUGGESTED_FROM], 1, 0.8):
        return f"is not in the text. Did you mean {quoted(near[0])}?"
    return _ABSENT


def _some(words: Iterator[str]) -> str:
    return ", ".join(map(quoted, islice(words, 3)))
