"""Learning an orthography from a sample of text, and from the words that the evidence names."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import regex

from fewform.data.forms import folded
from fewform.data.privacy import is_private
from fewform.data.sentence import Sentence
from fewform.text.abbreviations import PLAIN_FROM, with_stops_learnt
from fewform.text.orthography import NUMBER, Orthography
from fewform.text.wrapping import breaks_words

_WORD = regex.compile(r"\W*+(?P<word>[\p{L}\p{M}]+)(?P<rest>\W*)")
_INNER_CAPITAL = regex.compile(r" (?<=[\p{Ll},] )(\p{Lu}[\p{L}\p{M}]*)")
# A starter has its capital inside a sentence in under this share of its uses, as in a title.
_STRAY_CAPITALS = 0.3
# Rarer words would swell each model, and are seldom broken at a line's end.
_MOST_WORDS = 30_000
# Text is split into tokens if its lines end in these after a space.
_LAST_TOKENS = frozenset(".。।։")
# If so many sentences of tokens have no word that ends in a stop, their stops are split off.
_ENOUGH_SENTENCES = 100
_PROCLITIC = regex.compile(r"\p{L}{1,6}'")
_ENCLITIC = regex.compile(r"\p{L}?'\p{L}{1,3}|-\p{L}{1,5}")
_STOPPED = re.compile(r"\w{1,12}\.")
# A token of a text is no slip if it comes so often.
_FEWEST_TOKENS = 2


def learnt(
    sentences: Sequence[Sentence], named: Collection[str], shown: Mapping[str, int], is_prose: bool
) -> Orthography:
    """Raw lines come as sentences that are split at spaces.

    `named` has the words that the user listed, and `shown` counts the tokens that they labelled.
    """
    text = "\n".join([sentence.text for sentence in sentences])
    plain, written = Counter[str](), Counter[str]()
    for chunk, count in Counter(text.split()).items():
        if (match := _WORD.fullmatch(chunk)) and not is_private(chunk):
            written[match["word"]] += count
            if not match["rest"].startswith("."):
                plain[folded(match["word"])] += count
    inner = Counter(_INNER_CAPITAL.findall(text))
    starters = frozenset(
        word
        for word, count in written.items()
        if word[0].isupper()
        and inner[word] < _STRAY_CAPITALS * count
        and written[word.lower()] > max(inner[word], 1)
    )
    long = Counter({folded(w): n for w, n in written.items() if len(w) >= PLAIN_FROM})
    counts = {
        word if written[word] > inner[word.capitalize()] else word.capitalize(): count
        for word, count in (plain | long).items()
    }
    found = with_words(Orthography(starters=starters), counts)
    found = replace(found, breaks_words=breaks_words(text, found))
    # In records, a word that ends a field has a stop after it each time.
    found = with_stops_learnt(found, text, plain) if is_prose else found

    split = [own.words for own in sentences if own.words and own.words[-1] in _LAST_TOKENS]
    if len(split) < sum(own.text.endswith(".") for own in sentences) / 2:
        split = []
    tokens = Counter[str]()
    for word, count in chain(Counter(chain.from_iterable(split)).items(), shown.items()):
        if not word.isalpha():
            tokens[folded(word)] += count
    listed = {folded(word) for word in named if not word.isalpha()}
    stopped = [word[:-1] for word in chain(tokens, listed) if _STOPPED.fullmatch(word)]
    has_ordinals = sum(map(str.isdigit, stopped)) >= _FEWEST_TOKENS
    return replace(
        _with_clitics(found, tokens, listed),
        abbreviations=found.abbreviations.union(
            filter(str.isalpha, stopped), [NUMBER] * has_ordinals
        ),
        keeps_stops=bool(stopped) or len(split) < max(_ENOUGH_SENTENCES, len(sentences) / 2),
        has_ordinals=found.has_ordinals or has_ordinals,
    )


def with_words(orthography: Orthography, counts: Mapping[str, int]) -> Orthography:
    commonest = sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:_MOST_WORDS]
    return replace(orthography, words=" ".join(sorted(commonest)))


def _with_clitics(found: Orthography, tokens: Counter[str], listed: set[str]) -> Orthography:
    """One that is only among the tokens must stand alone more often than inside a word."""
    words = [word for word in chain(tokens, listed) if "'" in word or word[0] == "-"]
    inside = Counter[str]()
    for word in words:
        for size in range(1, min(len(word), 8)):
            inside.update({word[:size]: tokens[word], word[-size:]: tokens[word]})
    apart = [w for w in words if w in listed or tokens[w] >= max(_FEWEST_TOKENS, inside[w] + 1)]
    proclitics = tuple(filter(_PROCLITIC.fullmatch, apart))
    enclitics = tuple(filter(_ENCLITIC.fullmatch, apart))
    unsplit = (w for w in words if w.startswith(proclitics) or w.endswith(enclitics))
    return replace(
        found,
        proclitics=frozenset(proclitics),
        enclitics=frozenset(enclitics),
        unsplit=frozenset(word for word in unsplit if word.replace("'", "").isalpha()),
    )
