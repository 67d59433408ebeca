"""One sitting: the question on the page, the steps so far, and the model that relearns."""

import copy
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fewform.data.advice import Suggestion
from fewform.data.contexts import contexts_of
from fewform.data.fields import OUTSIDE
from fewform.data.prototypes import checked_label
from fewform.data.sentence import batches
from fewform.errors import InputError, quoted
from fewform.formats.reading import Text, TextFile, items_of, read
from fewform.model.base import Refinable
from fewform.review.adapters import adapter_for
from fewform.review.background import Background
from fewform.review.earlier import Earlier
from fewform.review.learnt import EITHER, SENTENCE, WORD, Key, Learnt
from fewform.review.listfile import ListFile
from fewform.review.marks import Mark, as_record, bare, checked_marks, key_of, marks_of
from fewform.review.progress import Outcome, outcomes_of, progress_of
from fewform.review.questions import Question, SentenceQuestion, WordQuestion
from fewform.review.search import search
from fewform.review.work import Work

MOVED_ON = "the page had moved on, perhaps in another tab. Nothing was done."

# Questions and examples come from the start of a very long text.
_TOKENS_KEPT = 2_000_000
_CONTEXTS = 5
# With a smaller share of its training text, a field extractor is said to have relearnt from less.
_MOST_OF_IT = 0.9


@dataclass(frozen=True)
class _Step:
    question: Question
    take_back: Callable[[], object]
    answer: str | None = None
    """In a few words. It is None for a skip."""
    labels: Sequence[str] = ()
    outcomes: Sequence[Outcome] = ()


class Session:
    """Each answer is written to its file first, and the model relearns from the files alone."""

    def __init__(
        self, model: Refinable[Any], text: Text, listed: ListFile, work: Work | None = None
    ) -> None:
        self._base, self.listed = adapter_for(model), listed
        self.work = work or Work(Path(listed.path).with_suffix(".model"))
        # A model that cannot be reviewed says so here, before any text is read.
        tokens = self._base.guesses().counts.sum()
        listed.start_from(model.knowledge_.prototypes)
        items = list[Any](items_of(text))
        self._sentences = next(
            batches(filter(None, read(items, model.tokenizer)), _TOKENS_KEPT), []
        )
        is_used_up = any(isinstance(item, TextFile) and not item.is_on_disk for item in items)
        self._text: Text = self._sentences if is_used_up else items
        self._earlier = Earlier(model, self._text, self.work) if self._base.SEQUENCE else None
        self._takes_sentences = bool(self._earlier and self._earlier.is_complete)
        self._steps: list[_Step] = []
        self._stamps = self._file_stamps()
        self._learner = Background(self._relearn, self._relearn(None))
        self.has_whole_text = bool(sum(self._learnt.counts.values()) >= _MOST_OF_IT * tokens)
        """False if the model has relearnt from less text than it was trained on."""
        self.notices = self._notices()
        self.turn = 0
        """Counts the questions shown, so that a page can say which one it means."""
        self._kind, self._labels = EITHER, list[str]()
        self._saved: Learnt | None = None
        self._ask()

    @property
    def model(self) -> Any:
        """As it last relearnt."""
        return self._learnt.adapter.model

    @property
    def answers(self) -> int:
        return sum(step.answer is not None for step in self._steps)

    @property
    def is_saved(self) -> bool:
        return self._saved is self._learnt and not (self._learner.is_busy or self._learner.error)

    def labelled_files(self) -> list[TextFile] | None:
        """None where the model keeps what its own labelled data taught."""
        files = [*self.work.earlier, *self.work.corrections.as_labelled()]
        return files if self._takes_sentences else None

    def state(self) -> dict[str, Any]:
        if self._stamps != self._file_stamps():
            self._files_changed()
        last, work = self._steps[-1] if self._steps else None, self.work
        return {
            "turn": self.turn,
            "layer": self.model.LAYER,
            "sequence": self._base.SEQUENCE if self._takes_sentences else None,
            "kind": self._kind,
            "question": self._question and self._question.view(),
            "labels": self._choices(),
            "answers": self.answers,
            "last": last and {"name": last.question.name, "answer": last.answer},
            "progress": progress_of(one for step in self._steps for one in step.outcomes),
            "learning": self._learner.is_busy,
            "problem": self._learner.error,
            "changes": self._learnt.changes,
            "notices": self.notices,
            "saved": self.is_saved,
            "files": {
                "list": os.fspath(self.listed.path),
                "corrections": str(work.corrections.path) if self._takes_sentences else None,
                "model": str(work.model),
                "backup": work.backup and str(work.backup),
            },
        }

    def answer(self, word: str, label: str) -> None:
        question, listed = self._question, self.listed
        if not isinstance(question, WordQuestion) or question.name != word:
            raise InputError(MOVED_ON)
        is_cut = self._base.SEQUENCE is None
        entry = self._base.entry(word, label if is_cut else self._label_like(label))
        take_back = listed.put(entry, self._base.listings(word, listed.parse(listed.lines())))
        answer, guess = entry[1] if is_cut else entry[0], question.asked.guess
        outcomes = outcomes_of([Mark(0, 1, guess)], [Mark(0, 1, answer)]) if guess else []
        outcomes = [("Words", guess == answer)] if is_cut else outcomes
        self._take(_Step(question, take_back, answer, [entry[0]], outcomes))

    def correct(self, given: list[Any]) -> None:
        """Saves the sentence with these marks, each a start, an end and a label."""
        question, are_tags = self._question, self.model.LAYER == "tags"
        if not isinstance(question, SentenceQuestion):
            raise InputError(MOVED_ON)
        marks = checked_marks(given, question.sentence, are_tags)
        marks = [mark._replace(label=self._label_like(mark.label)) for mark in marks]
        marks = [mark for mark in marks if are_tags or mark.label != OUTSIDE]
        put = partial(self.work.corrections.put, question.key[1])
        old = put(as_record(question.sentence, marks, are_tags))
        answer = "accepted" if marks == question.marks else "corrected"
        outcomes = outcomes_of(question.marks, marks)
        self._take(_Step(question, partial(put, old), answer, [m.label for m in marks], outcomes))

    def skip(self) -> None:
        if question := self._question:
            was_skipped = question.key in self.work.skipped
            self.work.set_skipped(question.key, True)
            self._take(_Step(question, partial(self.work.set_skipped, question.key, was_skipped)))

    def undo(self) -> None:
        if not self._steps:
            raise InputError("nothing to undo.")
        self._steps[-1].take_back()
        step = self._steps.pop()
        if step.answer is not None:
            self._files_changed(is_taken_back=True)
        self._show(step.question)

    def prefer(self, kind: str) -> None:
        if kind not in (EITHER, WORD, SENTENCE):
            raise InputError(f"there are no questions of the kind {quoted(kind)}.")
        self._kind = kind
        self._ask()

    def search(self, query: str) -> dict[str, Any]:
        """With the word that the query names, if it can be asked about."""
        total, hits = search(query, self._sentences, self.model if self._takes_sentences else None)
        forms = map(self._base.form, [query.strip(), *(hit.context.word for hit in hits[:1])])
        is_any_word = self._base.SEQUENCE is None
        known = (form for form in forms if is_any_word or form in self._learnt.guesses)
        word = next(known, None) if len(query.split()) == 1 else None
        return {"word": word, "total": total, "hits": [hit._asdict() for hit in hits]}

    def open_word(self, word: str) -> None:
        if len(word.split()) != 1:
            raise InputError(f"{quoted(word)} is not one word.")
        learnt, word = self._learnt, self._base.form(word)
        guess = learnt.guesses.get(word) or next(iter(learnt.adapter.choices(word)), "")
        asked = Suggestion(word, guess, 0, learnt.counts.get(word, 0), [])
        self._show(replace(self._about(asked), is_chosen=False))

    def open_sentence(self, number: int, position: int) -> None:
        """As it was corrected, if it was."""
        if not self._takes_sentences or not 0 <= number < len(self._sentences):
            raise InputError("that sentence cannot be corrected.")
        sentence = self._sentences[number]
        if entry := self.work.corrections.entries().get(key_of(sentence)):
            self._show(SentenceQuestion(bare(entry.sentence), marks_of(entry.sentence), position))
        else:
            self._show(SentenceQuestion.guessed(self.model, sentence, position))

    def settle(self) -> None:
        """Waits until the model has learnt from every answer."""
        self._learner.wait()

    def save(self) -> None:
        self.settle()
        if self._learner.error:
            raise InputError("the model was not saved, since it could not relearn.")
        earlier = self._earlier if self._takes_sentences else None
        self.work.save(self.model, earlier.source_of(self.model) if earlier else "")
        self._saved = self._learnt

    @property
    def _learnt(self) -> Learnt:
        return self._learner.latest

    def _relearn(self, old: Learnt | None) -> Learnt:
        """Always from the first model, so that an answer that is taken back leaves no trace."""
        adapter = adapter_for(copy.copy(self._base.model))
        adapter.relearn(self.listed.parse(self.listed.lines()), self.labelled_files(), self._text)
        sentences = []
        if self._earlier and self._takes_sentences:
            labelled = self._earlier.keys | self.work.corrections.entries().keys()
            sentences = [one for one in self._sentences if key_of(one) not in labelled]
        learnt = Learnt(adapter, sentences)
        learnt.prepare(self._done())
        if old:
            learnt.compare_with(old)
        return learnt

    def _done(self) -> set[Key]:
        return self.work.skipped | {step.question.key for step in list(self._steps)}

    def _take(self, step: _Step) -> None:
        self._steps.append(step if step.question.is_chosen else replace(step, outcomes=()))
        if step.answer is not None:
            self._files_changed()
        self._ask()

    def _ask(self) -> None:
        offer = self._learnt.best(self._done(), self._kind)
        if offer is None:
            self._show(None)
        elif isinstance(offer.subject, Suggestion):
            self._show(self._about(offer.subject))
        else:
            self._show(SentenceQuestion.guessed(self.model, offer.subject, None))

    def _show(self, question: Question | None) -> None:
        self._question, self.turn = question, self.turn + 1

    def _about(self, asked: Suggestion) -> WordQuestion:
        if asked.guess not in self._learnt.adapter.choices(asked.word):
            asked = replace(asked, guess="")  # A class without a name is no guess.
        contexts = contexts_of(self._sentences, [asked.word], _CONTEXTS)[asked.word]
        return WordQuestion(asked, contexts)

    def _choices(self) -> list[str]:
        """Labels keep their order, and so their keys, as others join them."""
        question, adapter = self._question, self._learnt.adapter
        if self._base.SEQUENCE is None:
            return adapter.choices(question.name if question else "")
        given = (label for step in self._steps for label in step.labels)
        labels = dict.fromkeys([*adapter.choices(""), *given])
        self._labels = [one for one in dict.fromkeys([*self._labels, *labels]) if one in labels]
        if self.model.LAYER == "tags":
            return self._labels
        fields = [label for label in self._labels if label != OUTSIDE]
        return [*fields, OUTSIDE] if isinstance(question, WordQuestion) else fields

    def _label_like(self, typed: str) -> str:
        """One that differs from a known label only in case is that label."""
        label, known = checked_label(typed), self._choices()
        twins = (one for one in known if one.casefold() == label.casefold())
        return label if label in known else next(twins, label)

    def _files_changed(self, is_taken_back: bool = False) -> None:
        self._stamps = self._file_stamps()
        self._learner.again(spoils=is_taken_back)

    def _file_stamps(self) -> dict[Path, int]:
        stamps = {}
        for path in Path(self.listed.path), self.work.corrections.path:
            with suppress(OSError):
                stamps[path] = path.stat().st_mtime_ns
        return stamps

    def _notices(self) -> list[str]:
        """What a saved model would lack, or what the page cannot do."""
        notices = [self._earlier.notice] if self._earlier and self._earlier.notice else []
        if not self.has_whole_text:
            notices.append(
                "This is less text than the model was trained on, and it relearns from this alone. "
                "Give --text the whole text before you save."
            )
        if lacking := self.listed.lacking(self._base.model.knowledge_.prototypes):
            notices.append(
                f"{self.listed.path} lacks {len(lacking):,} of the model's prototypes, such as "
                f"{quoted(lacking[0])}. The saved model will lack them too."
            )
        return notices
