"""What gold shows of a tagger or a field extractor, and what to list because of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewform.data.contexts import context_of
from fewform.data.fields import OUTSIDE, Run
from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.report.sections import Section, Some, by_size, grid, scores_by_label
from fewform.report.steps import (
    FROM_GOLD,
    LONGEST_VALUE,
    Cause,
    Causes,
    Step,
    can_be_listed,
    counted,
    finds_values,
    line_of,
    opening,
    questions,
)
from fewform.score.fields import score_fields
from fewform.score.tags import LabelScore, score_tags

# How many of the most mistaken words or values are listed. Past these, most are rare and odd.
_MISTAKEN = {"tags": 40, "fields": 60}
# Odd words alone skew what a tagger spreads to the others. So gold also answers so many of the
# tagger's own questions, out of so many. That makes a field extractor worse.
_TELLING = 60
_ASKED = 400
# Gold is in another tag set if the model has the labels of less than this share of its tokens.
_SHARED = 0.5
# A listed word gets its label everywhere, so it needs that label in this share of its uses.
_PURITY = 0.6


@dataclass(frozen=True)
class Comparison:
    model: Any
    truths: list[Sentence]
    guesses: list[Sentence]

    def opening(self) -> Iterator[Section]:
        if self._in_another_tag_set:
            yield from self._other_tag_set()
            return
        causes = self._field_causes() if self._is_fields else self._tag_causes()
        entries, steps = self._entries(), []
        listed = self.model.knowledge_.prototypes.labels_by_word()
        # A label comes early if it has many mistakes, and more so if little else.
        ranked = sorted(
            self._scores.items(), key=lambda pair: -(pair[1].gold or 1) * (1 - pair[1].f1) ** 2
        )
        for label, score in ranked:
            line = line_of(label, entries[label])
            if (label in causes or line) and not (self._is_fields and label == OUTSIDE):
                verdict = f"scores {score.f1:.0%} (F1), with {score.gold:,} in gold."
                behind = causes[label].commonest() if label in causes else []
                if twice := [entry for entry in entries[label] if entry in listed]:
                    behind.append(Cause("Listed under another label so far", Some(twice, 0)))
                remark = self._remark(label, score, line is not None)
                steps.append(Step(label, verdict, behind, line, remark))
        if finds_values(self.model) and (line := line_of(OUTSIDE, entries[OUTSIDE])):
            steps.append(Step(OUTSIDE, "is text in no field, but was put in one.", [], line))
        steps = steps if causes else []
        advice = "These labels lose most." if steps else "Nothing needs mending."
        yield from opening(self.model.KIND, f"{self._headline} {advice}", steps, FROM_GOLD)

    def tables(self) -> Iterator[Section]:
        hint = "A row is gold's label and a column the model's."
        if not self._in_another_tag_set:
            yield scores_by_label(self._scores, "values" if self._is_fields else "tokens")
            hint += " Counts of tokens off the diagonal are mistakes."
        table = grid("Confusion matrix", self._met, by_size(self._met), as_counts=True)
        yield Section("Mistakes", hint, "grids", [table])

    @property
    def _is_fields(self) -> bool:
        return bool(self.model.LAYER == "fields")

    def _tokens(self) -> Iterator[tuple[Sentence, int, str, str]]:
        """Each labelled token's place, its right label and the model's."""
        for truth, guess in zip(self.truths, self.guesses, strict=True):
            for i, pair in enumerate(zip(truth.labels or (), guess.labels or (), strict=True)):
                if pair[0]:
                    yield truth, i, *pair

    @cached_property
    def _met(self) -> Counter[tuple[str, str]]:
        return Counter((truth, guess) for _, _, truth, guess in self._tokens())

    @cached_property
    def _overall(self) -> Any:
        return (score_fields if self._is_fields else score_tags)(self.truths, self.guesses)

    @property
    def _scores(self) -> Mapping[str, LabelScore]:
        return dict(self._overall.spans if self._is_fields else self._overall.labels)

    @property
    def _headline(self) -> str:
        found = self._overall
        values = f" Whole values score {found.span_f1:.1%} (F1)." if self._is_fields else ""
        return f"{found.accuracy:.1%} of {found.tokens:,} tokens have the right label.{values}"

    @cached_property
    def _in_another_tag_set(self) -> bool:
        known = set(self.model.labels_)
        sizes = Counter[bool]()
        for (truth, _), count in self._met.items():
            if not (self._is_fields and truth == OUTSIDE):
                sizes[truth in known] += count
        return sizes[True] < _SHARED * sizes.total()

    def _other_tag_set(self) -> Iterator[Section]:
        words, met = (
            defaultdict[str, Counter[str]](Counter),
            defaultdict[str, Counter[str]](Counter),
        )
        for sentence, i, truth, guess in self._tokens():
            words[truth][sentence.words[i]] += 1
            met[truth][guess] += 1
        entries = self._entries()
        steps = [
            Step(
                label,
                f"is on {own.total():,} of gold's tokens.",
                [Cause("The model calls them", counted(met[label]))],
                line_of(label, entries[label]),
            )
            for label, own in sorted(words.items(), key=lambda pair: -pair[1].total())
        ]
        hint = (
            "Gold uses another tag set than the model, so the two cannot be compared. If each of "
            f"the model's labels stood for the one that it meets most, "
            f"{self._overall.many_to_one:.1%} of tokens would be right. Rename the labels in the "
            "list or in gold, or start a new list with the lines below."
        )
        yield from opening(self.model.KIND, hint, steps, "Use them in a new, empty list.")

    def _remark(self, label: str, score: LabelScore, has_line: bool) -> str:
        if not score.gold:
            return "Gold never uses this label. Rename it, or take it out of the list."
        if label not in self.model.labels_:
            return "The model does not have this label yet."
        if has_line:
            return ""
        unit = "records" if self._is_fields else "sentences"
        return f"No word to list would mend this. Label some {unit}, and train with `--labeled`."

    def _tag_causes(self) -> defaultdict[str, Causes]:
        found, in_gold = defaultdict[str, Causes](Causes), {truth for truth, _ in self._met}
        last, starts = None, list[int]()
        for sentence, i, truth, guess in self._tokens():
            if truth != guess:
                if sentence is not last:
                    last, starts = sentence, sentence.starts()
                context = context_of(sentence, starts, i)
                found[truth].add(f"taken for {guess}", context.word, context)
                if guess not in in_gold:
                    found[guess].add(f"that are {truth}", context.word, context)
        return found

    def _field_causes(self) -> defaultdict[str, Causes]:
        found = defaultdict[str, Causes](Causes)
        for truth, guess in zip(self.truths, self.guesses, strict=True):
            starts = truth.starts()
            for run in _lacking(truth, guess):
                labels = Counter((guess.labels or ())[run.first : run.end])
                other = labels.most_common(1)[0][0]
                what = {run.label: "with wrong edges", OUTSIDE: "missed"}.get(other)
                context = context_of(truth, starts, run.first, run.end)
                found[run.label].add(what or f"taken for {other}", context.word, context)
            for run in _lacking(guess, truth):
                labels = Counter((truth.labels or ())[run.first : run.end])
                if run.label not in labels and "" not in labels:
                    other = labels.most_common(1)[0][0]
                    what = "found where there is none" if other == OUTSIDE else f"that are {other}"
                    context = context_of(truth, starts, run.first, run.end)
                    found[run.label].add(what, context.word, context)
        return found

    def _entries(self) -> defaultdict[str, list[str]]:
        """For each label, the words and values whose listing would put most tokens right."""
        uses, right = defaultdict[str, Counter[str]](Counter), Counter[str]()
        for sentence, i, truth, guess in self._tokens():
            word = canonical(sentence.words[i])
            uses[word][truth] += 1
            right[word] += truth == guess and not self._in_another_tag_set
        # A tagger learns nothing from a word that its text lacks.
        known = uses if self._is_fields else set(self.model.fitted.words)
        answers, gains = dict[str, str](), Counter[tuple[str, str]]()
        for word, labels in uses.items():
            label, count = labels.most_common(1)[0]
            is_usable = word in known and (self._is_fields or len(word.split()) == 1)
            if is_usable and count >= _PURITY * labels.total():
                answers[word], gains[label, word] = label, count - right[word]
        if finds_values(self.model):
            gains |= self._value_gains(uses)
        listed = self.model.knowledge_.prototypes.labels if not self._in_another_tag_set else {}

        def is_useful(label: str, entry: str) -> bool:
            is_new = label not in listed or entry not in listed[label].words
            return is_new and can_be_listed(entry, finds_values(self.model))

        ranked = [pair for pair, _ in (+gains).most_common() if is_useful(*pair)]
        chosen = ranked[: _MISTAKEN[self.model.LAYER]]
        if not self._is_fields:
            asked = [one.word for one in questions(self.model, _ASKED) if one.word in answers]
            chosen += [(answers[word], word) for word in asked[:_TELLING]]
        found = defaultdict[str, list[str]](list)
        for label, entry in dict.fromkeys(chosen):
            found[label].append(entry)
        for label, entry in ranked:
            found.setdefault(label, [entry])
        return found

    def _value_gains(self, uses: Mapping[str, Counter[str]]) -> Counter[tuple[str, str]]:
        gains = Counter[tuple[str, str]]()
        for truth, guess in zip(self.truths, self.guesses, strict=True):
            for run in _lacking(truth, guess):
                words = list(map(canonical, truth.words[run.first : run.end]))
                own = uses[words[0]]
                if len(words) <= LONGEST_VALUE and (
                    len(words) > 1 or own[run.label] >= _PURITY * own.total()
                ):
                    gains[run.label, " ".join(words)] += len(words)
        return gains


def _lacking(record: Sentence, other: Sentence) -> list[Run]:
    """The record's values that the other does not have just so."""
    theirs = {run._replace(confidence=None) for run in other.fields or ()}
    return [
        run
        for run in record.fields or ()
        if run.label and run._replace(confidence=None) not in theirs
    ]
