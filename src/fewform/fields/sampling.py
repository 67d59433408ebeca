"""From a text and the evidence to a sample of records, with the text's words described."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, pairwise

import numpy as np

from fewform.data.arrays import Longs
from fewform.data.corpus import Corpus, Spelt, shares
from fewform.data.fields import OUTSIDE
from fewform.data.forms import canonical, folded
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import COMMON, blanked, is_private
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted, warn
from fewform.fields.finder import NO_ENTRY
from fewform.fields.listed import MOST_EXAMPLES, Entry, Listed, Matched, covered
from fewform.fields.parts import Parts, Splitter
from fewform.fields.sample import Sample, runs_in
from fewform.fields.settings import FieldSettings
from fewform.model.inputs import Pretrained, Records
from fewform.words.encoder import FOR_FIELDS
from fewform.words.space import WordSpace

# The roles are learnt from this many tokens. The rest of a longer text only describes its words.
_SAMPLE = 250_000
# This bounds the memory of cutting the rest.
_CUT_AT_ONCE = 4_000_000
# A text in which fewer words than this have a capital was put in lower case.
_FEW_CAPITALS = 0.02
# A few are enough to make a list's mistakes plain.
_MOST_WARNINGS = 20


def sampled(
    records: Records,
    knowledge: Knowledge,
    labelled: Sequence[Sentence],
    splitter: Splitter,
    settings: FieldSettings,
    pretrained: Pretrained,
) -> tuple[Sample, Corpus]:
    """With the whole text as parts."""
    fields, corpus = [label for label in knowledge.labels() if label != OUTSIDE], records.corpus
    labels = [*(fields or (f"C{n}" for n in range(1, settings.classes + 1))), OUTSIDE]
    listed = Listed(knowledge, labels, _lowered(knowledge, corpus), splitter)
    order = np.random.default_rng(settings.seed).permutation(records.size)
    lengths = np.diff(corpus.bounds)[order]
    size = max(int(np.searchsorted(lengths.cumsum(), _SAMPLE, "right")), 1)
    given = {tuple(map(canonical, record.words)) for record in labelled}
    raw = [r for r in records.sentences(order[:size]) if tuple(r.words) not in given]
    sentences, runs = [*labelled, *raw], runs_in(labelled)
    matched = listed(sentences, runs)
    if more := list(_with_missing(listed, matched, records, order[size:])):
        sentences += more
        matched = listed(sentences, runs)
    _check_list(listed, matched, sentences)

    rest = np.append(np.sort(order[size:]), np.arange(records.size, len(corpus.bounds) - 1))
    whole = Corpus.joined(chain([matched.parts.spelt], _as_parts(corpus, rest, splitter)))
    masked = _masked(whole, corpus, splitter, sentences, matched.parts)
    vectors = pretrained.for_words_of(masked, settings.seed, FOR_FIELDS, corpus)
    space = WordSpace.of(masked, settings.seed, settings.workers).with_pretrained(vectors)
    return Sample(listed, sentences, matched, space, labelled), whole


def _masked(
    whole: Corpus, corpus: Corpus, splitter: Splitter, sample: Sequence[Sentence], parts: Parts
) -> Corpus:
    """Also hides the rare parts of private tokens, which no longer look private themselves."""
    hidden = {
        word[start:end]
        for word in filter(is_private, corpus.words)
        for start, end in pairwise([0, *splitter.cuts(word), len(word)])
    }
    if parts.places is not None:
        tokens = [word for record in sample for word in record.words]
        for part in np.flatnonzero(parts.places[:, 1:].any(axis=1)).tolist():
            if is_private(tokens[parts.places[part, 0]]):
                hidden.add(canonical(parts.words[part]))
    hidden.difference_update(corpus.words, compress(whole.words, whole.counts >= COMMON))
    return whole.respelt(blanked(w) if w in hidden else w for w in whole.words).masked()


def _in_batches(corpus: Corpus, sequences: Longs, tokens: int) -> Iterator[Longs]:
    ends = np.append(0, np.diff(corpus.bounds)[sequences].cumsum())
    for part in shares(ends, tokens):
        yield sequences[slice(*np.searchsorted(ends, part[[0, -1]]))]


def _as_parts(corpus: Corpus, sequences: Longs, splitter: Splitter) -> Iterator[Spelt]:
    for batch in _in_batches(corpus, sequences, _CUT_AT_ONCE):
        firsts, ends = corpus.bounds[batch], corpus.bounds[batch + 1]
        ids, bounds = corpus.ids[covered(firsts, ends)], np.append(0, (ends - firsts).cumsum())
        yield Parts.cut(corpus.words, ids, bounds, splitter, {}).spelt


def splitter_for(knowledge: Knowledge, labelled: Sequence[Sentence], corpus: Corpus) -> Splitter:
    words = {
        folded(word)
        for label in knowledge.prototypes.labels.values()
        if label.name != OUTSIDE and len(label.words) <= MOST_EXAMPLES
        for word in label.words
    }
    return Splitter.learnt(labelled, words, corpus)


def _lowered(knowledge: Knowledge, corpus: Corpus) -> frozenset[str]:
    """Of the listed words with a capital, those that the text has only in lower case."""
    is_cased = [not word.islower() and word.lower() != word for word in corpus.words]
    cased = set(map(folded, compress(corpus.words, is_cased)))
    listed = Listed(knowledge, [], frozenset(), Splitter())
    is_lower = corpus.counts @ is_cased < _FEW_CAPITALS * len(corpus.ids)
    entries = [*listed.examples, *listed.known] if is_lower else listed.examples
    words = (entry for entry in entries if isinstance(entry, str) and entry.isalpha())
    return frozenset(w for w in words if not w.islower() and (is_lower or folded(w) not in cased))


def _found(listed: Listed, matched: Matched) -> Longs:
    """How many parts each example matches."""
    entries = matched.examples.entries
    return np.bincount(entries[entries != NO_ENTRY], minlength=len(listed.examples))


def _with_missing(
    listed: Listed, matched: Matched, records: Records, others: Longs
) -> Iterator[Sentence]:
    """A few of the other records for each example that the sample lacks."""
    lacking = set(np.flatnonzero(_found(listed, matched) == 0).tolist())
    for batch in _in_batches(records.corpus, others, _SAMPLE):
        if not lacking:
            return
        sentences = records.sentences(batch)
        parts, matches, _ = listed(sentences)
        numbers = set[int]()
        for entry in lacking & set(np.unique(matches.entries).tolist()):
            places = np.flatnonzero(matches.entries == entry)[:COMMON]
            numbers.update(parts.records_of(places).tolist())
            lacking.remove(entry)
        yield from (sentences[number] for number in sorted(numbers))


def _check_list(listed: Listed, matched: Matched, sentences: Sequence[Sentence]) -> None:
    """Warns of each example that the text lacks, and refuses a field that has none in it."""
    knowledge, prototypes = listed.knowledge, listed.knowledge.prototypes
    absent = set(compress(listed.examples, _found(listed, matched) == 0))
    # Some were only hidden by longer matches.
    while absent and (hidden := _matching(listed, absent, sentences)):
        absent -= hidden
    present = {label for _, label in knowledge.tallies.words}
    has_known = listed.members[np.unique(matched.known.groups)].sum(axis=0)
    present.update(compress(listed.labels, has_known))
    examples, warnings = set(listed.examples), 0
    for name in knowledge.labels():
        label = prototypes.labels.get(name)
        lines = label.entries() if label else {}
        lacking = {quoted(str(entry)): line for entry, line in lines.items() if entry in absent}
        if name not in present and name != OUTSIDE and absent >= examples.intersection(lines):
            cause = f", which lacks {', '.join(list(lacking)[:_MOST_WARNINGS])}" * bool(lacking)
            message = f"{name} has no prototype in the text{cause}. Mend or remove the field."
            raise InputError(message, prototypes.source, label.line if label else 0)
        for entry, line in lacking.items():
            if (warnings := warnings + 1) <= _MOST_WARNINGS:
                message = f"{name}'s prototype {entry} is not in the text. Check its spelling."
                warn(message, prototypes.source, line)
    if warnings > _MOST_WARNINGS:
        warn(f"{warnings - _MOST_WARNINGS} more prototypes are not in the text.", prototypes.source)


def _matching(listed: Listed, entries: set[Entry], sentences: Sequence[Sentence]) -> set[Entry]:
    only = listed.only(entries)
    return set(compress(only.examples, _found(only, only(sentences))))
