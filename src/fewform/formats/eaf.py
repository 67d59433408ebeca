"""ELAN's annotation files. Guesses go in new tiers, whose annotator is fewform."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import count

from fewform.data.sentence import Sentence
from fewform.errors import quoted
from fewform.formats import xml
from fewform.formats.documents import (
    Tiers,
    guesses_for,
    is_named,
    picked,
    sentence_of,
    stem_tag,
    unclear,
)
from fewform.formats.lines import Source, name_of
from fewform.formats.xml import Element
from fewform.text.tokenizer import Tokenizer

_ANNOTATOR = "fewform (guess)"
_TEXT = {"tx", "txt", "text", "transcription", "transcript", "utterance", "orth"}
_NOT_TEXT = {"ref", "id", "segnum", "title", "translation", "ft", "gls", "gloss", "note"}
_WORDS, _MORPHS = {"word", "wd", "wrd", "tx"}, {"mb", "morph", "morpheme"}
_TAGS = {"pos", "ps", "tag", "msa"}
_SUBDIVISION, _ASSOCIATION = "Symbolic_Subdivision", "Symbolic_Association"
_MORPH = re.compile(r"[-=]?[^\s\-=]+(?:[-=](?!\S))?")


@dataclass
class _Note:
    name: str
    text: str
    line: int
    parent: str | None


@dataclass
class _Tier:
    element: Element
    name: str
    divides: bool
    notes: list[_Note] = field(default_factory=list)
    children: list["_Tier"] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.name} {self.element.get('LINGUISTIC_TYPE_REF')}"

    def by_parent(self) -> dict[str | None, list[_Note]]:
        found: dict[str | None, list[_Note]] = {}
        for note in self.notes:
            found.setdefault(note.parent, []).append(note)
        return found


@dataclass
class _Text:
    """A tier's sentences, each with its words' notes or else with its own."""

    tier: _Tier
    has_words: bool
    notes: list[list[_Note]]


class Eaf:
    def __init__(self, path: Source, chosen: Tiers, tokenizer: Tokenizer) -> None:
        self._top, self._name = xml.parse(path, "ANNOTATION_DOCUMENT", "ELAN"), name_of(path)
        self._tiers, self._chosen = self._read_tiers(), chosen
        picked([name for name in chosen[1:] if name], self._tiers, "tier", self._name)
        self._unused = {name for name in chosen[1:] if name}
        self.sentences, self._texts = list[Sentence](), list[_Text]()
        for name in picked(chosen.text, self._tiers, "tier", self._name) or self._likely_texts():
            tier = self._tiers[name]
            holds_words = tier.divides and not any(" " in note.text for note in tier.notes)
            words = tier if holds_words else self._word_tier(tier)
            if words:
                self._add_words(words)
            # A sentence that is not yet split into words is text all the same.
            split = words.by_parent() if words else {}
            rest = [note for note in tier.notes if note.name not in split and words is not tier]
            self._texts.append(_Text(tier, False, [[note] for note in rest]))
            self.sentences += [Sentence(tokenizer.words(n.text), n.text, line=n.line) for n in rest]
        for name in sorted(self._unused):
            option = "--morph-tier" if name == chosen.morphs else "--tag-tier"
            cause = f"has no words above the tier {quoted(name)} in the text that is read"
            raise unclear(cause, self._tiers, self._name, f"{option} or --tier")

    def _read_tiers(self) -> dict[str, _Tier]:
        kinds = {
            k.get("LINGUISTIC_TYPE_ID"): k.get("CONSTRAINTS", "")
            for k in self._top.iter("LINGUISTIC_TYPE")
        }
        # Time slots are listed in order, and some have no time.
        tiers, places = {}, dict[str, float]()
        times, latest = {}, 0.0
        for slot in self._top.iter("TIME_SLOT"):
            value = slot.get("TIME_VALUE", "")
            latest = int(value) if value.isdecimal() and len(value) < 18 else latest + 1e-3
            times[slot.get("TIME_SLOT_ID")] = latest
        for element in self._top.iterfind("TIER"):
            name, divides = (
                element.get("TIER_ID", ""),
                "Subdivision" in kinds.get(element.get("LINGUISTIC_TYPE_REF"), ""),
            )
            tiers[name] = tier = _Tier(element, name, divides)
            previous = {}
            for note in element.iterfind("ANNOTATION/*"):
                own = note.get("ANNOTATION_ID", "")
                text = xml.text_of(note.find("ANNOTATION_VALUE"))
                tier.notes.append(_Note(own, text, note.sourceline, note.get("ANNOTATION_REF")))
                previous[own] = note.get("PREVIOUS_ANNOTATION")
                if note.get("TIME_SLOT_REF1") in times:
                    places[own] = times[note.get("TIME_SLOT_REF1")]
            ranks = _ranks(previous)
            firsts = {note.parent: i for i, note in reversed(list(enumerate(tier.notes)))}
            tier.notes.sort(key=lambda n: (firsts[n.parent], places.get(n.name, ranks[n.name])))
        for tier in tiers.values():
            if parent := tiers.get(tier.element.get("PARENT_REF")):
                parent.children.append(tier)
                starts = [places.get(note.name, 0) for note in parent.notes]
                for note in tier.notes:
                    if note.name in places and starts:
                        note.parent = parent.notes[
                            max(bisect_right(starts, places[note.name]) - 1, 0)
                        ].name
        return tiers

    def _filled(self, tiers: Collection[_Tier]) -> list[_Tier]:
        """Those that hold something, and no guesses."""
        return [
            t
            for t in tiers
            if any(n.text for n in t.notes) and t.element.get("ANNOTATOR") != _ANNOTATOR
        ]

    def _likely_texts(self) -> list[str]:
        tiers = self._filled(self._tiers.values())
        named = [
            t
            for t in tiers
            if is_named(t.name, _TEXT) and not is_named(t.name, _NOT_TEXT | _MORPHS)
        ]
        below = {child.name for tier in named for child in tier.children}
        tops = [
            t
            for t in tiers
            if t.element.get("PARENT_REF") is None and not is_named(t.name, _NOT_TEXT)
        ]
        if found := [t.name for t in named if t.name not in below] or [
            t.name for t in tops if not tops[1:]
        ]:
            return found
        raise unclear(
            "does not make clear which tier holds the text", [t.name for t in tiers], self._name
        )

    def _word_tier(self, tier: _Tier) -> _Tier | None:
        dividing = [
            t for t in self._filled(tier.children) if t.divides and not is_named(t.title, _MORPHS)
        ]
        dividing = [t for t in dividing if is_named(t.title, _WORDS)] or dividing
        if dividing[1:]:
            raise unclear(
                f"has several tiers of words under {tier.name}",
                [t.name for t in dividing],
                self._name,
            )
        return next(iter(dividing), None)

    def _below(
        self, tiers: list[_Tier], wanted: str | None, hints: set[str], option: str
    ) -> _Tier | None:
        children = [child for tier in tiers for child in tier.children]
        if wanted:
            named = next((t for t in children if t.name.casefold() == wanted.casefold()), None)
            if named:
                self._unused.discard(wanted)
            return named
        for tier in tiers:
            found = [
                t
                for t in self._filled(tier.children)
                if is_named(t.title.replace("part of speech", "pos"), hints)
            ]
            if found[1:]:
                raise unclear(
                    f"has several such tiers under {tier.name}",
                    [t.name for t in found],
                    self._name,
                    option,
                )
            if found:
                return found[0]
        return None

    def _add_words(self, words: _Tier) -> None:
        morph_tier = self._below([words], self._chosen.morphs, _MORPHS, "--morph-tier")
        tag_tier = self._below(
            [words, *filter(None, [morph_tier])], self._chosen.tags, _TAGS, "--tag-tier"
        )
        morphs, tags = (own.by_parent() if own else {} for own in (morph_tier, tag_tier))

        def tag_of(word: _Note) -> str:
            own = morphs.get(word.name, [])
            found = ["".join(note.text for note in tags.get(n.name, ())) for n in (word, *own)]
            return found[0] or stem_tag([morph.text for morph in own], found[1:])

        groups = [[note for note in own if note.text] for own in words.by_parent().values()]
        for own in filter(None, groups):
            analyses = [
                _MORPH.findall(" ".join(m.text for m in morphs.get(w.name, ()))) for w in own
            ]
            self.sentences.append(
                sentence_of([w.text for w in own], map(tag_of, own), analyses, own[0].line)
            )
        self._texts.append(_Text(words, True, list(filter(None, groups))))

    def with_guesses(self, guessed: Sequence[Sentence]) -> bytes:
        used = self._top.xpath("//@ANNOTATION_ID")
        numbers = [int(name[1:]) for name in used if re.fullmatch(r"a[0-9]{1,17}", name)]
        self._numbers, pairs = (
            count(max(numbers, default=0) + 1),
            zip(self.sentences, guessed, strict=True),
        )
        for text in self._texts:
            morphs, tags = list[tuple[str, list[str]]](), list[tuple[str, list[str]]]()
            own_pairs = [next(pairs) for _ in text.notes]
            parent, names = text.tier, [[note.name for note in own] for own in text.notes]
            if not text.has_words:
                words = [
                    (own[0], pair[0].words) for own, pair in zip(names, own_pairs, strict=True)
                ]
                parent, names = self._add_tier(text.tier, "words", _SUBDIVISION, words)
            for own, pair in zip(names, own_pairs, strict=True):
                for name, guess in zip(own, guesses_for(*pair), strict=True):
                    morphs.append((name, [morph for morph, _ in guess.morphs]))
                    tags.append((name, [guess.tag] * bool(guess.tag)))
            self._add_tier(parent, "morphs", _SUBDIVISION, morphs)
            self._add_tier(parent, "tags", _ASSOCIATION, tags)
        for counter in self._top.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            counter.text = str(next(self._numbers) - 1)
        return xml.written(self._top)

    def _add_tier(
        self, parent: _Tier, content: str, constraint: str, values: list[tuple[str, list[str]]]
    ) -> tuple[_Tier, list[list[str]]]:
        """Also gives each parent's new annotations' ids. An earlier tier is never replaced."""
        base = f"{parent.name.removesuffix(' guessed words')} guessed {content}"
        name = next(n for i in count(1) if (n := base + f" {i}" * (i > 1)) not in self._tiers)
        kind, attributes = (
            f"fewform {content}",
            {"PARENT_REF": parent.name, "ANNOTATOR": _ANNOTATOR},
        )
        attributes |= {
            key: parent.element.get(key) for key in ("PARTICIPANT",) if parent.element.get(key)
        }
        tier, made = (
            _Tier(
                xml.new("TIER", TIER_ID=name, LINGUISTIC_TYPE_REF=kind, **attributes), name, True
            ),
            [],
        )
        for owner, texts in values:
            made.append(names := [f"a{next(self._numbers)}" for _ in texts])
            for i, text in enumerate(texts):
                after = {"PREVIOUS_ANNOTATION": names[i - 1]} if i else {}
                value = xml.new("ANNOTATION_VALUE", text)
                note = xml.new(
                    "REF_ANNOTATION",
                    None,
                    value,
                    ANNOTATION_ID=names[i],
                    ANNOTATION_REF=owner,
                    **after,
                )
                tier.element.append(xml.new("ANNOTATION", None, note))
                tier.element[-1].tail = "\n"
        if len(tier.element):
            self._tiers[name] = tier
            xml.put_after(self._top.findall("TIER")[-1], tier.element)
            self._declare(kind, constraint)
        return tier, made

    def _declare(self, kind: str, constraint: str) -> None:
        """Each goes where the schema's order puts it."""
        if not self._top.xpath("LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID=$kind]", kind=kind):
            attributes = {
                "CONSTRAINTS": constraint,
                "TIME_ALIGNABLE": "false",
                "GRAPHIC_REFERENCES": "false",
            }
            element = xml.new("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, **attributes)
            xml.put_after(self._top.xpath("TIER | LINGUISTIC_TYPE")[-1], element)
        if not self._top.xpath("CONSTRAINT[@STEREOTYPE=$name]", name=constraint):
            last = self._top.xpath("LINGUISTIC_TYPE | LOCALE | LANGUAGE | CONSTRAINT")[-1]
            xml.put_after(last, xml.new("CONSTRAINT", STEREOTYPE=constraint))


def _ranks(previous: dict[str, str | None]) -> dict[str, int]:
    """Each annotation's place in its chain, whatever their order in the file."""
    following, ranks = {before: own for own, before in previous.items()}, dict.fromkeys(previous, 0)
    for own in (own for own, before in previous.items() if before is None):
        while (after := following.pop(own, None)) is not None:
            ranks[after], own = ranks[own] + 1, after
    return ranks
