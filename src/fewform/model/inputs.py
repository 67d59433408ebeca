"""What training starts from: a corpus, pretrained vectors, and the evidence of an earlier model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Longs
from fewform.data.corpus import Corpus, Spelt
from fewform.data.forms import canonical
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import is_private
from fewform.data.sentence import Sentence
from fewform.data.vectors import WordVectors, as_bytes
from fewform.errors import InputError, quoted
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.lines import FilePath
from fewform.formats.parts import Part, parts_of, sentences_of
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, describe
from fewform.runtime import progress
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import remote_map
from fewform.text.tokenizer import Tokenizer
from fewform.words.encoder import FOR_TAGS, Depth

_CHARACTERS_READ_AT_ONCE = 1_000_000


class Records(NamedTuple):
    """A training text. Its first `size` sequences are records, and the others extra text."""

    corpus: Corpus
    size: int
    texts: Sequence[str]

    def sentences(self, numbers: Longs) -> list[Sentence]:
        corpus, spelt = self.corpus, np.array(self.corpus.words, object)
        found = []
        for number in numbers.tolist():
            words = spelt[corpus.ids[corpus.bounds[number] : corpus.bounds[number + 1]]].tolist()
            found.append(Sentence(words, canonical(self.texts[number])))
        return found


def read_corpus(
    text: Text,
    tokenizer: Tokenizer,
    first: Sequence[Sentence] = (),
    extra_text: Text | None = None,
    texts: list[str] | None = None,
) -> tuple[Corpus, int]:
    """All three as one corpus, and how many of its sentences come before the extra text.

    Those of `text` are also added to `texts` as they were written.
    """
    sentences, reader = 0, _Reader(tokenizer, texts is not None)

    def spelt(text: Text) -> Iterator[Spelt]:
        return remote_map(reader, parts_of(text, tokenizer, _CHARACTERS_READ_AT_ONCE), 1)

    def counted(advance: progress.Advance) -> Iterator[Spelt]:
        nonlocal sentences
        yield reader(list(first))
        for part in spelt(text):
            sentences += len(part.lengths)
            advance(len(part.ids))
            if texts is not None:
                texts.extend(part.texts)
            yield part
        if not sentences:
            message = "holds no words. Give some text to learn from."
            raise InputError(message, describe(text, "the text"))
        yield from spelt(() if extra_text is None else extra_text)

    with progress.step("Reading tokens") as advance:
        return Corpus.joined(counted(advance)), len(first) + sentences


@dataclass(frozen=True)
class _Reader:
    tokenizer: Tokenizer
    keeps_texts: bool

    def __call__(self, part: Part) -> Spelt:
        sentences = sentences_of(part, self.tokenizer)
        texts = [sentence.text for sentence in sentences if sentence] if self.keeps_texts else ()
        return Spelt.of(sentence.words for sentence in sentences)._replace(texts=texts)


@dataclass(frozen=True)
class Pretrained:
    """Where vectors come from: a file or an encoder, or else an earlier model's words."""

    vectors: FilePath | None = None
    encoder: str | None = None
    kept: WordVectors | None = None

    @property
    def is_new(self) -> bool:
        return self.vectors is not None or self.encoder is not None

    def check_unused(self) -> None:
        if self.is_new or self.kept:
            raise InputError("vectors and encoders need the default method. Leave out --method.")

    def for_words_of(
        self, corpus: Corpus, seed: int, depth: Depth = FOR_TAGS, text: Corpus | None = None
    ) -> WordVectors | None:
        """Of the words that `corpus` has, kept vectors need only know those of `text` too."""
        if self.is_new:
            from fewform.words.pretrained import pretrained_vectors

            with single_threaded_blas():
                found = pretrained_vectors(corpus, self.vectors, self.encoder, seed, depth)
            return WordVectors(corpus.words, as_bytes(found))
        new = (
            (corpus.index.keys() - self.kept.words) & (text or corpus).index.keys()
            if self.kept
            else ()
        )
        if lacking := [word for word in new if not is_private(word)]:
            raise InputError(
                f"the model's pretrained vectors are for its own text, which lacks "
                f"{quoted(min(lacking))}. Give that text, or train with the vectors again."
            )
        return self.kept


def replaced(
    old: Knowledge,
    prototypes: PrototypeSource | None,
    labeled: Labelled | None,
    dictionary: DictionarySource | None,
    as_fields: bool = False,
    tokenizer: Tokenizer | None = None,
    text: Text | None = None,
) -> tuple[Knowledge, list[Sentence]]:
    """As `evidence.load`, with what `old` has of each kind that is None. Empty removes a kind."""
    prototypes = old.prototypes if prototypes is None else prototypes or None
    dictionary = old.dictionary if dictionary is None else dictionary
    new, sentences = evidence_format.load(
        prototypes, labeled, dictionary, as_fields, tokenizer, text
    )
    if labeled is not None:
        return new, sentences
    listed = {label.casefold(): label for label in new.labels()}
    for label in sorted({label for _, label in old.tallies.words} - set(new.labels())):
        if (twin := listed.get(label.casefold())) and twin not in old.labels():
            raise needs_labelled(f"they have {label} where the list now has {twin}")
    return replace(new, tallies=old.tallies), []


def needs_labelled(reason: str) -> InputError:
    return InputError(
        f"the model's labelled sentences cannot be carried over: {reason}. "
        "Pass --labeled again, or train without --from."
    )
