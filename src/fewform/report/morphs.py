"""The sections for a segmenter."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

from fewform.data.morphs import KINDS, cuts_of
from fewform.data.sentence import Sentence
from fewform.formats.counts import words_in
from fewform.formats.morphs import segmented
from fewform.formats.reading import Text, items_of
from fewform.report.sections import SAMPLES, Section, Some, samples, some
from fewform.report.steps import FROM_GOLD, WORDS_BEHIND, Cause, Step, line_of, opening
from fewform.score.morphs import score_morphs
from fewform.segment.evidence import JOINER, WORD
from fewform.segment.letters import form_of

_MORPHS = 60
# A list's words are shown in rows of so many.
_WORDS_IN_A_ROW = 10
# So many words can be checked in a few minutes.
_WORDS_TO_LIST = 40
_CAUSES = 4


def sections(model: Any, text: Text | None, gold: Any) -> Iterator[Section]:
    truths = [] if gold is None else list(segmented(gold))
    yield from _doubts(model) if gold is None else _mistakes(model, truths)
    items = [word for word, _ in truths] if text is None else items_of(text)
    shown, note = samples(list(islice(_sentences(model, items), 2 * SAMPLES)))
    if shown:
        hint = f"Some of the first words, with hyphens between their morphs.{note}"
        yield Section("Sample text", hint, "sentences", list(model.annotate(shown)))
    found = model.morphs()
    for kind, title in zip(KINDS, ("Prefixes", "Stems", "Suffixes"), strict=True):
        rows = [(m.text, m.words, Some(m.examples, 0)) for m in found if m.kind == kind]
        hint = "The commonest first, with how many words of the list have each."
        columns = [kind.title(), "Words", "Examples"]
        yield Section(
            title, hint if rows else "None were found.", "rows", rows[:_MORPHS], columns, len(rows)
        )


def _sentences(model: Any, items: Any) -> Iterator[Sentence]:
    """Those of running text, and rows of the words of a list, without their counts."""
    row: list[str] = []
    for item in items:
        counted, sentences = words_in(item, model.tokenizer)
        for words in chain(([word] for word, _ in counted), (s.words for s in sentences)):
            row += words
            if len(words) > 1 or len(row) == _WORDS_IN_A_ROW:
                yield Sentence(row, " ".join(row))
                row = []
    if row:
        yield Sentence(row, " ".join(row))


def _doubts(model: Any) -> Iterator[Section]:
    guesses = [one.guess for one in model.suggest(_WORDS_TO_LIST)]
    cause = Cause("Check", some(guesses, _WORDS_TO_LIST))
    steps = [Step("Unsure cuts", "", [cause], line_of(WORD, guesses))] if guesses else []
    hint = "These words would teach the model most." if steps else "No word is left to ask about."
    caution = f"These are the model's guesses. First put each {JOINER} where it belongs."
    yield from opening(model.KIND, f"{hint} `--gold` shows its mistakes.", steps, caution)


def _mistakes(model: Any, truths: list[tuple[str, list[list[str]]]]) -> Iterator[Section]:
    guesses = model.predict([word for word, _ in truths])
    scores = score_morphs([own for _, alternatives in truths for own in alternatives], guesses)
    # The wrong words, by the morph after a missed cut or a needless one.
    missed, needless = (defaultdict[str, dict[str, str]](dict) for _ in range(2))
    for (_, alternatives), guess in zip(truths, guesses, strict=True):
        made = dict(zip(cuts_of(guess), guess[1:], strict=True))
        truth = min(alternatives, key=lambda own: len(made.keys() ^ set(cuts_of(own))))
        wanted = dict(zip(cuts_of(truth), truth[1:], strict=True))
        for groups, own, other in (missed, wanted, made), (needless, made, wanted):
            for cut in sorted(own.keys() - other.keys()):
                groups[form_of(own[cut])[0]][JOINER.join(truth)] = JOINER.join(guess)
    kinds = [
        ("Missed cuts", f"(the model finds {scores.recall:.0%} of gold's)", missed),
        ("Needless cuts", f"({scores.precision:.0%} of the model's are right)", needless),
    ]
    sizes = Counter({name: sum(map(len, groups.values())) for name, _, groups in kinds})
    steps, taken = [], set[str]()
    for name, verdict, groups in sorted(kinds, key=lambda kind: -sizes[kind[0]]):
        if not groups:
            continue
        ranked = sorted(groups.items(), key=lambda pair: -len(pair[1]))
        causes = [
            Cause(
                f"{len(words):,} before “{morph}”",
                some((f"{guess} › {truth}" for truth, guess in words.items()), WORDS_BEHIND),
            )
            for morph, words in ranked[:_CAUSES]
        ]
        # Each morph's first word, then each one's second, and so on.
        by_turns = chain.from_iterable(zip_longest(*(words for _, words in ranked)))
        fresh = [w for w in dict.fromkeys(by_turns) if w and w not in taken and " " not in w]
        chosen = fresh[: max(round(_WORDS_TO_LIST * sizes[name] / sizes.total()), 1)]
        taken.update(chosen)
        others = len(ranked) - len(causes)
        remark = f"It also happens before {others:,} other morphs." if others else ""
        steps.append(Step(name, verdict, causes, line_of(WORD, chosen), remark))
    hint = f"Against gold's {scores.words:,} words, the cuts score {scores.f1:.1%} (F1). "
    hint += "In each pair, the model's cuts come before gold's." if steps else "Nothing is wrong."
    yield from opening(model.KIND, hint, steps, FROM_GOLD)
