"""Labelled sentences and dictionaries (`word<TAB>label label`), read with a prototype list."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest
from typing import Any

from fewform.data.forms import canonical
from fewform.data.knowledge import Knowledge
from fewform.data.prototypes import MAX_CLASSES, MAX_LABELS, Prototypes, checked_label
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted, warn
from fewform.formats import layout, tsv
from fewform.formats import prototypes as prototype_format
from fewform.formats.gold import settle_fields
from fewform.formats.labelled import BY_RECORD, FieldReader, Source, items_in, sources_of
from fewform.formats.labelled import Labelled as Labelled
from fewform.formats.lines import FilePath
from fewform.formats.names import DOCUMENT_FORMATS
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, TextFile, items_of
from fewform.text.tokenizer import Tokenizer

DictionarySource = FilePath | TextFile | Mapping[str, Iterable[str]]

_BETWEEN_LABELS = re.compile(r"\s+|(?<=\w)[,;]\s*(?=\w)")


class _Names:
    """A label that differs from an earlier source's only in case is that label."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._known = {label: label for label in labels}
        self.end_source()

    def end_source(self) -> None:
        self._earlier = {label.casefold(): label for label in self._known.values()}

    def __call__(self, label: str, source: object, line: int) -> str:
        if label not in self._known:
            name = checked_label(label, source, line)
            self._known[label] = self._earlier.get(name.casefold(), name)
            if len(self._known) > MAX_LABELS and len(set(self._known.values())) > MAX_LABELS:
                message = f"more than {MAX_LABELS:,} labels, the limit. Are the columns swapped?"
                raise InputError(message, source, line)
        return self._known[label]


def load(
    prototypes: PrototypeSource | None,
    labeled: Labelled | None,
    dictionary: DictionarySource | None,
    as_fields: bool = False,
    tokenizer: Tokenizer | None = None,
    text: Text | None = None,
) -> tuple[Knowledge, list[Sentence]]:
    """What the three say, and the labelled sentences themselves.

    With `as_fields`, each has plain labels, and its spans in `fields`. Raw records are then
    split by `tokenizer`, and the columns of `text`, which is not used up, explain those of a table.
    """
    listed = Prototypes() if prototypes is None else prototype_format.load(prototypes)
    if not as_fields:
        listed.refuse_cues("a tagger")
    knowledge, names = Knowledge(listed), _Names(listed.labels)
    reader = FieldReader(tokenizer or BY_RECORD, listed.labels).beside(text) if as_fields else None
    sources = [] if labeled is None else sources_of(labeled, reader)
    if as_fields:
        settle_fields([found for _, found in sources], listed.labels)
    _check_for_labels(sources)
    sentences = [
        _renamed(sentence, names, file.name if file else None, as_fields)
        for file, found in sources
        for sentence in filter(None, found)
    ]
    for sentence in sentences:
        knowledge.tallies.add(sentence.words, list(sentence.labels or ()))
        # A token has the label of its first value alone.
        inner = (run for run in sentence.fields or () if as_fields and run.skipped)
        knowledge.tallies.words.update((canonical(sentence.words[r.first]), r.label) for r in inner)
    names.end_source()
    for word, labels, source, line in () if dictionary is None else _entries(dictionary):
        if not word or not labels:
            message = f"expected word<TAB>label label, found {quoted(word)} with no tab or label."
            raise InputError(message, source, line)
        word = " ".join(word.split()) if as_fields else word
        allowed = knowledge.dictionary.setdefault(canonical(word), [])
        allowed[:] = sorted({*allowed, *(names(label, source, line) for label in labels)})
    words = {word for word, _ in knowledge.tallies.words}.union(knowledge.dictionary)
    if len(words & listed.labels.keys()) > max(len(words) / 2, 1) and len(knowledge.labels()) > len(
        listed.labels
    ):
        raise InputError(
            "the evidence has the list's labels as its words. Are the columns swapped?"
        )
    if len(knowledge.labels()) - len(listed.labels) > max(len(words), MAX_CLASSES):
        raise InputError("the evidence has more labels than words. Are the columns swapped?")
    return knowledge, sentences


def paired(text: Any, y: Iterable[Any] | None, labeled: Labelled | None) -> Labelled | None:
    """With scikit-learn's `y`, each token list of `text` and its labels join what is labelled."""
    if y is None:
        return labeled
    sentences, items = [], list[Any](items_of(text))
    for words, labels in zip_longest(items, y):
        if isinstance(words, str) or words is None or labels is None or len(words) != len(labels):
            raise InputError("y needs a list of labels for each list of tokens, and as long as it.")
        sentences.append(list(zip(words, labels, strict=True)))
    return [*sentences, *(() if labeled is None else items_in(labeled))]


def _check_for_labels(sources: list[Source]) -> None:
    """A folder of a linguist's texts may hold some that are not yet analysed."""
    lacking = [file for file, found in sources if not any(map(_is_labelled, found))]
    for file in filter(None, lacking):
        if file.known_format not in DOCUMENT_FORMATS or len(lacking) == len(sources):
            message = "holds no labels. Give token<TAB>label, CoNLL-U, or JSON Lines with tokens."
            raise InputError(message, file.name)
        warn("holds no labels.", file.name)


def _is_labelled(sentence: Sentence) -> bool:
    """A table's row counts even if none of its values could be placed."""
    return any(sentence.labels or ()) or (sentence.row is not None and sentence.fields is not None)


def _renamed(sentence: Sentence, names: _Names, source: str | None, as_fields: bool) -> Sentence:
    def name(label: str) -> str:
        return "" if label in ("", "_") else names(label, source, sentence.line)

    sentence.labels = list(map(name, sentence.labels or [""] * len(sentence)))
    if as_fields:
        runs = sentence.fields or ()
        sentence.fields = [run._replace(label=name(run.label)) for run in runs if run.label]
    return sentence


def _entries(dictionary: DictionarySource) -> Iterator[tuple[str, list[str], str | None, int]]:
    if isinstance(dictionary, Mapping):
        for word, labels in dictionary.items():
            yield word, labels.split() if isinstance(labels, str) else list(labels), None, 0
        return
    file = dictionary if isinstance(dictionary, TextFile) else TextFile(dictionary)
    is_empty, lines = True, file.tabbed_lines()
    top = list(islice(lines, layout.LINES_SAMPLED))
    for number, line in layout.of_entries(top, file.name).tabbed(chain(top, lines), file.name):
        if line.strip():
            word, _, rest = line.partition("\t")
            if "\t" in rest.strip():
                message = "a third column. Remove it, or put spaces between a word's labels."
                raise InputError(message, file.name, number)
            word, rest = tsv.unquoted(word.strip(), rest.strip())
            yield word, list(filter(None, _BETWEEN_LABELS.split(rest))), file.name, number
            is_empty = False
    if is_empty:
        raise InputError("holds no entries. Write lines of word<TAB>label label.", file.name)
