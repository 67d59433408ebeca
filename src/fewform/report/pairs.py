"""The section of sentence pairs, for a bilingual tagger."""

from dataclasses import replace
from typing import Any

from fewform.errors import InputError
from fewform.formats.links import LinkSource
from fewform.formats.reading import Text, read
from fewform.report.sections import SAMPLES, Section, beginning

LINKS_NEED_PAIRS = "links need a bilingual model, and a text with its source."

_TITLE = "Sentence pairs"
# In tokens. Pairs that fit a wide window come first, and a very long one is not drawn.
_FITTING = 20
_LONGEST_PAIR = 300


def section(
    model: Any, text: Text | None, source: Text | None, links: LinkSource | None
) -> tuple[Section, Text | None]:
    """With the target side of the text."""
    from fewform.bilingual import pairs
    from fewform.bilingual.aligner import links_between

    note = ""
    if source is not None and text is not None:
        sides = pairs.read_sides(
            [source, text], model.word_characters, links is not None, model.orthography_
        )
    else:
        by_line = replace(model.tokenizer, unit="line")
        lines, is_cut = beginning(read(() if text is None else text, by_line))
        note = f" Only the text's first {len(lines):,} lines were read." * is_cut
        if not any(pairs.SEPARATOR in line.text for line in lines[:SAMPLES]):
            if links is not None:
                raise InputError(LINKS_NEED_PAIRS)
            hint = "To see pairs and their links, give the text's translation with `--source`."
            return Section(_TITLE, hint + note, "pairs", []), lines or None
        sides = pairs.read_joined([line.text for line in lines])
    theirs, ours = sides
    found = (
        links_between(theirs, ours, model.workers)
        if links is None
        else pairs.read_links(links, theirs, ours)
    )
    rows = zip(theirs.sentences, ours.sentences, found.lines(len(ours.sentences)), strict=True)
    drawable = [(a, b, own) for a, b, own in rows if own and len(a) + len(b) < _LONGEST_PAIR]
    drawable.sort(key=lambda row: max(map(len, row[:2])) // _FITTING)
    shown = [(a, next(model.annotate([b])), own) for a, b, own in drawable[:SAMPLES]]
    hint = (
        "A line joins words that translate each other. A thick dashed one crosses another. "
        f"Short pairs come first, and none without links or of {_LONGEST_PAIR} tokens is drawn."
    )
    return Section(_TITLE, hint + note, "pairs", shown, total=len(ours.sentences)), ours.sentences
