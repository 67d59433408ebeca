"""From trees to a model, by any of the methods."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewform.data.arrays import Ids, Longs
from fewform.data.corpus import Corpus
from fewform.data.trees import Tree
from fewform.parse import heads, paper, scorer_training
from fewform.parse.checkpoint import Checkpoint, TrainingState
from fewform.parse.grammar import Grammar, as_saved
from fewform.parse.lexicon import Entries
from fewform.parse.model import ParseModel
from fewform.parse.scorer import Scorer
from fewform.parse.settings import ParserSettings
from fewform.parse.splitting import Batch, Counts, Treebank, batches_of, cycle
from fewform.parse.tables import MOST_VALUES
from fewform.parse.treebank import derive
from fewform.parse.words import Words, form_of
from fewform.runtime import progress
from fewform.runtime.lanes import padded
from fewform.runtime.parallel import meanwhile, ordered_map
from fewform.runtime.remote import remote_map
from fewform.score.trees import score_trees

# How many grammars are multiplied by default. More gain little, and cost as much as the first.
_GRAMMARS = 8
# The grammar of this cycle is kept to prune with: it is quick, and loses few good edges.
_PRUNING_CYCLES = 2
# Without development trees, this share of the treebank is held out to judge the last cycle.
_HELD_OUT_SHARE = 0.05
# These two bound the time that judging takes.
_MOST_HELD_OUT = 200
_LONGEST_HELD_OUT = 40
# Passes in which the held-out trees then teach too.
_FINAL_PASSES = 2
# A further cycle is tried for each tenfold more words, from 3 cycles at this many.
_WORDS_FOR_THREE_CYCLES = 1200
# F1 on so few trees is noisy, so a cycle is undone only if it loses more than this.
_HARM = 0.003
# PCFG-LA's values by default. Twice as many would cost eight times the weights.
_LATENT_VALUES = 8
# Each cycle may double a symbol's values.
_MOST_CYCLES = MOST_VALUES.bit_length() - 1


@dataclass(frozen=True)
class _Work:
    """What every task needs, so that it travels to each worker once."""

    treebank: Treebank

    def __call__(self, task: Callable[[Treebank], Any]) -> Any:
        return task(self.treebank)


def train(
    trees: Sequence[Tree],
    dev: Sequence[Tree],
    corpus: Corpus,
    rules: heads.Rules | None,
    settings: ParserSettings,
    checkpoint: Checkpoint,
) -> ParseModel:
    has_cycles = settings.method in ("product", "split-merge")
    horizontal = int(not has_cycles) if settings.horizontal is None else settings.horizontal
    with progress.step("Reading rules and words"):
        skeleton, derivations = derive(trees, rules, horizontal, settings.vertical)
        tokens = [word for tree in trees for word in tree.words]
        words = Words.of(list(set(map(form_of, tokens))), corpus, settings.seed, settings.workers)
        features = words.features(tokens)
        entries, token_entries = Entries.of(features, derivations.tags)
    treebank = Treebank(skeleton, derivations, entries, token_entries, settings.smoothing)
    spans = {"product": "scoring", "split-merge": "pruning"}.get(settings.method, "nothing")
    count = settings.grammars or (_GRAMMARS if settings.method == "product" else 1)
    fit_scorer = partial(_scorer, features, words.size, spans != "nothing", settings.seed)

    def run(tasks: list[Any]) -> list[Any]:
        return list(remote_map(_Work(treebank), tasks, settings.workers))

    def model(scorer: Any, grammars: list[Grammar], pruners: int = 0) -> ParseModel:
        return ParseModel(
            skeleton, words, entries, scorer, grammars, pruners, settings.smoothing, spans
        )

    if not has_cycles:
        own = ParserSettings(**settings.get_params())
        tasks: list[Any] = [
            partial(_by_em, own, n) for n in range(count * (settings.method != "pcfg"))
        ]
        with progress.step("Fitting the grammar"):
            scorer, *grammars = run([fit_scorer, *tasks])
        return model(scorer, grammars)

    everything = kept = np.arange(len(trees))
    most = settings.cycles
    if most is None:
        most = int(np.clip(3 + np.log10(len(tokens) / _WORDS_FOR_THREE_CYCLES), 1, _MOST_CYCLES))
        if not dev:
            order = np.random.default_rng(settings.seed).permutation(len(trees))
            size = min(int(_HELD_OUT_SHARE * len(trees)), _MOST_HELD_OUT)
            dev, kept = [trees[i] for i in order[:size]], np.sort(order[size:])
    dev = [tree for tree in dev if len(tree.words) <= _LONGEST_HELD_OUT]
    dev = dev[:: len(dev) // _MOST_HELD_OUT + 1] if settings.cycles is None else []

    def multiplied(state: TrainingState) -> ParseModel:
        pruners = int(state.cycles > _PRUNING_CYCLES)
        chosen = [state.pruner] * pruners + state.counts
        return model(scorer_of()[0], [as_saved(own.grammar(treebank)) for own in chosen], pruners)

    def f1(state: TrainingState) -> float:
        # The scorer may have seen these trees, so it only prunes.
        parser = replace(multiplied(state), spans="pruning")
        return score_trees(dev, parser.parse([tree.words for tree in dev])).f1

    plain = Counts.plain(treebank, factorises=True)
    state = checkpoint.load(treebank) or TrainingState(0, plain, [plain] * count)
    # The scorer is one long task, so it learns beside all the cycles.
    scorer_of = meanwhile(partial(run, [fit_scorer]), settings.workers)
    with progress.step("Splitting and merging", most) as advance:
        advance(state.cycles)
        while state.cycles < most:
            seeds = [(settings.seed, number, state.cycles) for number in range(count)]
            found = run([partial(_cycle, *p, kept) for p in zip(state.counts, seeds, strict=True)])
            pruner = found[0] if state.cycles < _PRUNING_CYCLES else state.pruner
            following = TrainingState(state.cycles + 1, pruner, found)
            if following.cycles == most and dev:
                scores = list(ordered_map(f1, [state, following], settings.workers))
                state = state if scores[1] < scores[0] - _HARM else following
                break
            checkpoint.save(state := following)
            advance(1)
    if len(kept) < len(everything):
        tasks = [partial(_finish, own, (settings.seed, n)) for n, own in enumerate(state.counts)]
        state = replace(state, counts=run(tasks))
    return multiplied(state)


def _scorer(features: Ids, size: int, with_spans: bool, seed: int, treebank: Treebank) -> Scorer:
    return scorer_training.train(
        features, size, treebank.skeleton, treebank.derivations, with_spans, seed
    )


def _cycle(counts: Counts, seed: tuple[int, ...], trees: Longs, treebank: Treebank) -> Counts:
    return cycle(counts, treebank, trees, np.random.default_rng(seed))


def _finish(counts: Counts, seed: tuple[int, ...], treebank: Treebank) -> Counts:
    """Lets the held-out trees teach too."""
    counts = replace(
        counts, rules=padded(counts.rules, len(counts.rules)), words=counts.words.copy()
    )
    batches = batches_of(treebank, treebank.trees, np.random.default_rng(seed))
    deque(counts.improve(treebank, batches, _FINAL_PASSES), 0)
    return counts


def _by_em(settings: ParserSettings, number: int, treebank: Treebank) -> Grammar:
    random, batch = np.random.default_rng((settings.seed, number)), Batch(treebank, treebank.trees)
    if settings.method == "inherit":
        return paper.train(treebank, batch, settings, random)
    counts = Counts.plain(treebank).split(treebank, settings.values or _LATENT_VALUES, random)
    deque(counts.improve(treebank, [batch], settings.iterations), 0)
    return as_saved(counts.grammar(treebank))
