"""The parser that users see."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, ClassVar, Self

from fewform.data.knowledge import Knowledge, Tallies
from fewform.data.sentence import Sentence, batches
from fewform.data.trees import Tree, escaped
from fewform.errors import InputError, warn
from fewform.formats.lines import FilePath, numbered_lines
from fewform.formats.reading import Text, TextFile, items_of, sentences_by_item
from fewform.formats.trees import Trees, trees_in
from fewform.model import store
from fewform.model.base import Annotator, Content
from fewform.model.inputs import read_corpus
from fewform.parse import heads as head_rules
from fewform.parse.model import ParseModel
from fewform.parse.settings import WITH_CYCLES, ParserSettings
from fewform.parse.words import form_of
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.text.tokenizer import Tokenizer

_FEW_TREES = 200
_TOKENS_IN_A_BATCH = 2000


@dataclass(kw_only=True, eq=False, repr=False)
class Parser(ParserSettings, Annotator[ParseModel]):
    """Gives each sentence a constituency tree, having learnt from a small treebank."""

    KIND: ClassVar[str] = "parser"
    LAYER: ClassVar[str] = "trees"
    CHARACTERS_IN_A_PART: ClassVar[int] = 10_000

    def fit(
        self,
        trees: Trees,
        y: Trees | None = None,
        *,
        dev: Trees | None = None,
        extra_text: Text | None = None,
        heads: FilePath | TextFile | head_rules.Rules | None = None,
        checkpoint: FilePath | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Learns from `trees`: a path, or a list of paths, `Tree`s or strings of brackets.

        `dev` picks the number of cycles, `extra_text` improves the word clusters, and `heads` is a
        file of head rules. `checkpoint` is written after each cycle, and lets a stopped run go on.
        """
        from fewform.parse import training
        from fewform.parse.checkpoint import Checkpoint

        self.check_for_training()
        if dev is not None and not (self.method in WITH_CYCLES and self.cycles is None):
            raise InputError(
                "--dev only picks the number of cycles. Leave it out, or use a method with cycles "
                "and do not set them."
            )
        taught = [tree for tree in _gold(trees, y) if tree.words]
        held_out = [tree for tree in _gold(() if dev is None else dev, None) if tree.words]
        if not taught:
            raise InputError("there are no trees with words to learn from.")
        if len(taught) < _FEW_TREES:
            warn(f"there are only {len(taught):,} trees. Expect little below a thousand.")
        rules = heads
        if isinstance(heads, str | os.PathLike | TextFile):
            file = heads if isinstance(heads, TextFile) else TextFile(heads)
            rules = head_rules.parse(numbered_lines(file.path, file.encoding), file.name)
        assert rules is None or isinstance(rules, Mapping)
        tallies = Tallies(Counter((word, "") for tree in taught for word in tree.words))
        sentences = [Sentence(list(tree.words), " ".join(tree.words)) for tree in taught]
        self._learn_splitting(sentences, Knowledge(tallies=tallies))
        with single_threaded_blas(), using(executor):
            text = read_corpus(sentences, self.tokenizer, extra_text=extra_text)[0]
            corpus = text.respelt(map(form_of, text.words))
            given = [*map(str, taught), "", *map(str, held_out), corpus.fingerprint(), rules]
            origin = hashlib.sha256(repr([given, self.stored_settings()]).encode()).hexdigest()
            saved = Checkpoint(checkpoint, origin)
            self.model_ = training.train(taught, held_out, corpus, rules, self, saved)
        self.heads_ = rules
        return self

    def predict(self, text: Text) -> list[Tree]:
        """A tree for each token list, each raw string and each sentence of a file.

        The sentences of one string stand side by side under its root.
        """
        parse = partial(_parsed, self.fitted)
        groups = list(sentences_by_item(text, self.tokenizer))
        parts = list(batches(chain.from_iterable(groups), _TOKENS_IN_A_BATCH))
        with single_threaded_blas():
            trees = chain.from_iterable(ordered_map(parse, parts, self.workers))
            return [Tree.side_by_side(list(islice(trees, len(group)))) for group in groups]

    def score(self, trees: Trees, y: Trees | None = None) -> float:
        """Labelled bracket F1 on the words of `trees`, or on sentences whose trees are `y`."""
        from fewform.score.trees import score_trees

        gold = _gold(trees, y)
        return score_trees(gold, self.predict([list(tree.words) for tree in gold])).f1

    def annotate_in_place(self, sentences: list[Sentence]) -> None:
        for sentence, tree in zip(sentences, _parsed(self.fitted, sentences), strict=True):
            sentence.tree = tree

    @property
    def labels_(self) -> list[str]:
        return list(filter(None, self.fitted.skeleton.span_labels))

    def parameters(self) -> int:
        """How many weights the grammars' rules have, without the lexicon and the scorer."""
        model = self.fitted
        return sum(g.parameters() for g in model.grammars[model.pruners :]) or len(
            model.skeleton.rules
        )

    def summary(self) -> str:
        return f"{len(self.fitted.skeleton.rules):,} rules, with {self.parameters():,} weights"

    def _content(self) -> Content:
        values, arrays = self.fitted.to_stored()
        return values | {"heads": self.heads_}, arrays

    def _restore(self, stored: store.Stored) -> None:
        self.model_ = ParseModel.from_stored(stored)
        self.heads_ = stored.values["heads"]


def _parsed(model: ParseModel, sentences: list[Sentence]) -> list[Tree]:
    return model.parse([s.words for s in sentences], [s.labels for s in sentences])


def _gold(given: Any, y: Trees | None) -> list[Tree]:
    """The trees given or, in scikit-learn's manner, those in `y` of the sentences given."""
    trees = [tree for tree, _, _ in trees_in(given if y is None else y)]
    if y is not None:
        items = (list(item.words) if isinstance(item, Tree) else item for item in items_of(given))
        groups = sentences_by_item(items, Tokenizer("line"))
        texts = ["".join(escaped(w) for s in group for w in s.words) for group in groups]
        if texts != ["".join(map(escaped, tree.words)) for tree in trees]:
            raise InputError("y needs a tree for each sentence, with that sentence's words.")
    return trees
