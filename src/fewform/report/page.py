"""Putting a report together."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fewform.data.sentence import Sentence
from fewform.draw.pictures import templates
from fewform.errors import InputError
from fewform.formats.links import LinkSource
from fewform.formats.reading import Text, read
from fewform.report import pairs
from fewform.report.sections import Section, beginning
from fewform.runtime.output import replacing_text

MOST_BYTES = 1_900_000

_TITLES = {"fields": "field extractor", "bilingual": "bilingual tagger"}


@dataclass(frozen=True)
class Report:
    title: str
    summary: str
    labels: list[str]
    sections: list[Section]

    def html(self, whole: bool = True) -> str:
        """A page, or a fragment of one. The longest section is cut until it is small enough."""
        template, sections = templates().get_template("page.html"), list(self.sections)

        def rendered(sections: list[Section]) -> str:
            return template.render(vars(self), sections=sections, whole=whole)

        while len((page := rendered(sections)).encode()) >= MOST_BYTES:
            sizes = [len(rendered([one])) * bool(one.items) for one in sections]
            if not any(sizes):
                break
            longest = sections[at := sizes.index(max(sizes))]
            items, total = longest.items, max(longest.total, len(longest.items))
            sections[at] = replace(longest, items=items[: len(items) * 2 // 3], total=total)
        return page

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
    if source is not None and (model.KIND != "bilingual" or text is None):
        raise InputError("a source needs a bilingual model, and its translation as the text.")
    if links is not None and (model.KIND != "bilingual" or text is None):
        raise InputError(pairs.LINKS_NEED_PAIRS)
    summary = model.summary().partition(";")[0] + "."
    if text is None and gold is None:
        summary += " Give it some text, with `--text`, to see examples."
    if model.LAYER == "morphs":
        from fewform.report import morphs

        sections = list(morphs.sections(model, text, gold))
    else:
        linked = None
        if model.KIND == "bilingual":
            linked, text = pairs.section(model, text, source, links)
        first, is_cut = beginning(read(() if text is None else text, model.tokenizer))
        if is_cut:
            summary += f" Only the text's first {sum(map(len, first)):,} tokens were read."
        sections = [*_sections(model, first, gold, text), *filter(None, [linked])]
    return Report(
        f"What this {_TITLES.get(model.KIND, model.KIND)} learnt", summary, model.labels_, sections
    )


def _sections(model: Any, first: list[Sentence], gold: Any, text: Text | None) -> Iterator[Section]:
    if model.LAYER == "trees":
        from fewform.report import grammar

        return grammar.sections(model, first, gold)
    from fewform.report import labels

    return labels.sections(model, list(filter(None, model.annotate(first))), gold, text)
