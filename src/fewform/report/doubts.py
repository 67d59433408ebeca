"""Without gold: the labels that a tagger or a field extractor is least sure of, and their words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from fewform.data.contexts import Context, context_of
from fewform.data.fields import Run
from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.report.sections import Section, Some, samples
from fewform.report.steps import (
    LONGEST_VALUE,
    Cause,
    Step,
    can_be_listed,
    finds_values,
    line_of,
    opening,
    questions,
)

# So many words, or records, can be checked in a few minutes.
_QUESTIONS = 40
_RECORDS = 20
_EXAMPLES = 3


class _Question(NamedTuple):
    entry: str
    guess: str
    doubt: float
    """How many of its uses the model expects to be wrong."""


def sections(model: Any, text: list[Sentence]) -> Iterator[Section]:
    """`text` is annotated."""
    is_fields = model.LAYER == "fields"
    sizes, doubts = Counter[str](), defaultdict[str, float](float)
    by_entry = defaultdict[tuple[str, str], float](float)
    worst: dict[str, tuple[float, Sentence, Run]] = {}
    for sentence in text:
        for run in sentence.fields or () if is_fields else _tokens_as_runs(sentence):
            doubt = 1 - (1 if run.confidence is None else run.confidence)
            sizes[run.label] += 1
            doubts[run.label] += doubt
            if run.end - run.first <= LONGEST_VALUE:
                entry = canonical(" ".join(sentence.words[run.first : run.end]))
                by_entry[entry, run.label] += doubt
                if entry not in worst or doubt > worst[entry][0]:
                    worst[entry] = doubt, sentence, run

    def example(entry: str) -> Context:
        _, sentence, run = worst[entry]
        return context_of(sentence, sentence.starts(), run.first, run.end)

    groups = defaultdict[str, list[str]](list)
    for entry, guess, doubt in _questions(model, by_entry):
        groups[guess].append(entry)
        doubts[guess] += 0 if text else doubt
    steps = []
    for label in sorted(groups, key=lambda label: -(doubts[label] ** 2) / (sizes[label] or 1)):
        verdict = "has words in doubt."
        if sizes[label]:
            unit = "values" if is_fields else "tokens"
            verdict = (
                f"is {1 - doubts[label] / sizes[label]:.0%} sure, over {sizes[label]:,} {unit}."
            )
        examples = [example(entry) for entry in groups[label] if entry in worst][:_EXAMPLES]
        cause = Cause("Check", Some(groups[label], 0), examples)
        steps.append(Step(label, verdict, [cause], line_of(label, groups[label])))
    yield from opening(model.KIND, _hint(model, bool(steps), bool(text)), steps, _caution(model))
    if is_fields and text:
        shown, note = samples(
            [pick.sentence for pick in model.suggest_sentences(text, _RECORDS)], _RECORDS
        )
        hint = (
            "Labelled records help more surely than a longer list, and these would teach most. "
            "Mend them in `fewform review`, or in the output of `fewform run`, and train with "
            f"`--labeled`.{note}"
        )
        yield Section("Records to label", hint, "sentences", shown)


def _tokens_as_runs(sentence: Sentence) -> Iterator[Run]:
    pairs = zip(sentence.labels or (), sentence.confidences or (), strict=True)
    return (Run(label, i, i + 1, sure) for i, (label, sure) in enumerate(pairs))


def _questions(model: Any, by_entry: dict[tuple[str, str], float]) -> list[_Question]:
    """The model's own questions, or else the words or values of the text with most doubt."""
    if not (finds_values(model) and by_entry) and (asked := questions(model, _QUESTIONS)):
        return [_Question(one.word, one.guess, one.count * (1 - one.confidence)) for one in asked]
    listed, found = model.knowledge_.prototypes.labels_by_word(), dict[str, _Question]()
    for (entry, label), doubt in sorted(by_entry.items(), key=lambda pair: -pair[1]):
        if (
            len(found) < _QUESTIONS
            and doubt
            and entry not in listed
            and can_be_listed(entry, finds_values(model))
        ):
            found.setdefault(entry, _Question(entry, label, doubt))
    return list(found.values())


def _hint(model: Any, has_steps: bool, has_text: bool) -> str:
    is_fields = model.LAYER == "fields"
    if not has_steps:
        more = "" if has_text else "`--text` or "
        return f"The model has no word in doubt. Give {more}`--gold` to find its weak labels."
    if not model.knowledge_.labels():
        return "The classes have no names yet. Name each by its words, to start a prototype list."
    records = " Labelling the records below is the surest help." * (has_text and is_fields)
    return (
        "These labels hold most of the model's doubt. Each line is its guess, so move any wrong "
        "word to its right label before you add it. The model may also be sure and "
        f"wrong, which only `--gold` can show.{records}"
    )


def _caution(model: Any) -> str:
    if not model.knowledge_.labels():
        return "Put a label of your own in place of each class."
    none = ", or to `O:` if it is in no field" * (model.LAYER == "fields")
    return f"These are the model's guesses. First move each wrong one to its right label{none}."
