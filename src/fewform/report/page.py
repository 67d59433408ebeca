"""Putting a report together."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fewform.data.morphs import KINDS
from fewform.data.sentence import Sentence, batches
from fewform.draw.pictures import templates
from fewform.errors import InputError
from fewform.formats.links import LinkSource
from fewform.formats.reading import Text, read
from fewform.report.sections import SAMPLES, Section, samples
from fewform.runtime.output import replacing_text

MOST_BYTES = 1_900_000

_TOKENS_READ = 300_000
_MORPHS = 60
_LINKS_NEED_PAIRS = "links need a bilingual model, and a text with its source."
_TITLES = {"fields": "field extractor", "bilingual": "bilingual tagger"}


@dataclass(frozen=True)
class Report:
    title: str
    summary: str
    labels: list[str]
    sections: list[Section]

    def html(self, whole: bool = True) -> str:
        """A page, or a fragment of one. Long sections are cut until it is small enough."""
        template, sections = templates().get_template("page.html"), self.sections
        while True:
            page = template.render(vars(self), sections=sections, whole=whole)
            if len(page.encode()) < MOST_BYTES:
                return page
            sections = [replace(s, items=s.items[: len(s.items) * 2 // 3]) for s in sections]

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing_text(path) as stream:
            stream.write(self.html().encode())

    def _repr_html_(self) -> str:
        return self.html(whole=False)


def make_report(
    model: Any,
    text: Text | None = None,
    gold: Any = None,
    *,
    source: Text | None = None,
    links: LinkSource | None = None,
) -> Report:
    """What a model learnt, with examples from the start of `text`.

    For a bilingual tagger, `source` translates `text`, or `text` has lines of `source ||| target`.
    """
    sections: list[Section] = []
    if source is not None and (model.KIND != "bilingual" or text is None):
        raise InputError("a source needs a bilingual model, and its translation as the text.")
    if links is not None and (model.KIND != "bilingual" or text is None):
        raise InputError(_LINKS_NEED_PAIRS)
    if model.KIND == "bilingual":
        text = _add_pairs(sections, model, text, source, links)
    if text is None and model.LAYER in ("trees", "morphs"):
        text = gold
    first = next(batches(read(() if text is None else text, model.tokenizer), _TOKENS_READ), [])
    if model.LAYER == "trees":
        from fewform.report import grammar

        sections += grammar.sections(model, first, gold)
    elif model.LAYER == "morphs":
        sections += _morphs(model, first, gold)
    else:
        from fewform.report import labels

        sections += labels.sections(model, list(filter(None, model.annotate(first))), gold, text)
    summary = model.summary().partition(";")[0] + "."
    summary += (
        "" if first or gold is not None else " Give it some text, with --text, to see examples."
    )
    return Report(
        f"What this {_TITLES.get(model.KIND, model.KIND)} learnt", summary, model.labels_, sections
    )


def _morphs(model: Any, text: list[Sentence], gold: Any) -> Iterator[Section]:
    if shown := samples(Sentence(s.words, s.text) for s in text):
        hint = "Hyphens stand between the morphs."
        if gold is not None:
            hint += f" Against gold, the cuts score {100 * model.score(gold):.1f} out of 100 (F1)."
        yield Section("Sample text", hint, "sentences", list(model.annotate(shown)))
    found = model.morphs()
    for kind, title in zip(KINDS, ("Prefixes", "Stems", "Suffixes"), strict=True):
        rows = [(morph.text, morph.words, morph.examples) for morph in found if morph.kind == kind]
        hint = f"The commonest of {len(rows):,}, with how many words of the list have each."
        yield Section(
            title,
            hint if rows else "None were found.",
            "rows",
            rows[:_MORPHS],
            [kind.title(), "Words", "Examples"],
        )


def _add_pairs(
    sections: list[Section],
    model: Any,
    text: Text | None,
    source: Text | None,
    links: LinkSource | None,
) -> Text | None:
    """Returns the target side of the text."""
    from fewform.bilingual import pairs
    from fewform.bilingual.aligner import links_between

    if source is not None and text is not None:
        sides = pairs.read_sides(
            [source, text], model.word_characters, links is not None, model.orthography_
        )
    else:
        lines = next(
            batches(
                read(() if text is None else text, replace(model.tokenizer, unit="line")),
                _TOKENS_READ,
            ),
            [],
        )
        if not any(pairs.SEPARATOR in line.text for line in lines[:SAMPLES]):
            if links is not None:
                raise InputError(_LINKS_NEED_PAIRS)
            hint = "To see pairs and their links, give the text's translation with --source."
            sections.append(Section("Sentence pairs", hint, "pairs", []))
            return lines or None
        sides = pairs.read_joined([line.text for line in lines])
    theirs, ours = sides
    found = (
        links_between(theirs, ours, model.workers)
        if links is None
        else pairs.read_links(links, theirs, ours)
    )
    rows = zip(theirs.sentences, ours.sentences, found.lines(len(ours.sentences)), strict=True)
    rows_kept = sorted(
        (row for row in rows if row[2]), key=lambda row: max(map(len, row[:2])) // 20
    )
    shown = [
        (a, next(model.annotate([b])), own)
        for a, b, own in rows_kept[:SAMPLES]
        if len(a) + len(b) < 300
    ]
    hint = "A line joins words that translate each other. A thick dashed one crosses another."
    sections.append(Section("Sentence pairs", hint, "pairs", shown))
    return ours.sentences
