"""FLEx's interlinear texts. Guesses carry the `analysisStatus` of its schema."""

from collections.abc import Sequence

from fewform.data.sentence import Sentence
from fewform.formats import xml
from fewform.formats.documents import Tiers, guesses_for, picked, sentence_of, stem_tag, unclear
from fewform.formats.lines import Source, name_of
from fewform.formats.xml import Element
from fewform.text.tokenizer import Tokenizer

_GUESS = "guessByStatisticalAnalysis"


def _is_guess(element: Element) -> bool:
    return bool(element.get("analysisStatus", "").startswith("guess"))


def _item(parent: Element, kind: str, language: str | None = None) -> Element | None:
    for item in parent.iterchildren("item"):
        if item.get("type") == kind and language in (None, item.get("lang")):
            return item
    return None


class Flextext:
    """A tier is a writing system."""

    def __init__(self, path: Source, tiers: Tiers, tokenizer: Tokenizer) -> None:
        self._top, name = xml.parse(path, "document", "FLEx"), name_of(path)
        items = self._top.xpath("//item[@type='txt'][parent::word or parent::phrase]")
        languages = list(dict.fromkeys(item.get("lang", "") for item in items))
        if tiers.text[1:]:
            raise unclear("is read in one writing system at a time", languages, name)
        self._language = next(iter(picked(tiers.text, languages, "writing system", name)), None)
        if self._language is None and self._top.xpath("//word[count(item[@type='txt']) > 1]"):
            raise unclear("has its words in several writing systems", languages, name)
        tags = self._top.xpath("//word/item[@type='pos']")
        self._tag_names = {"_".join(xml.text_of(tag).split()): xml.text_of(tag) for tag in tags}
        self._tag_language = (
            tiers.tags
            and picked([tiers.tags], {t.get("lang", "") for t in tags}, "tags in", name)[0]
        )
        self._new_tag_language = self._tag_language or (tags[0].get("lang") if tags else "en")
        self._phrases, self.sentences = list(self._top.iter("phrase")), list[Sentence]()
        for phrase in self._phrases:
            baseline = _item(phrase, "txt", self._language)
            if phrase.find("words/word") is None and baseline is not None:
                self._add_words(phrase, baseline, tokenizer)
            words = self._words(phrase)
            analyses = [self._morphs(word) for word, _ in words]
            tokens, found = (
                [xml.text_of(item) for _, item in words],
                [self._tag(w) for w, _ in words],
            )
            self.sentences.append(
                sentence_of(tokens, found, analyses, phrase.sourceline, xml.text_of(baseline))
            )

    @staticmethod
    def _add_words(phrase: Element, baseline: Element, tokenizer: Tokenizer) -> None:
        if (words := phrase.find("words")) is None:
            xml.put_after(baseline, words := xml.new("words"))
        for word in tokenizer.words(xml.text_of(baseline)):
            kind = "txt" if any(map(str.isalnum, word)) else "punct"
            item = xml.new("item", word, type=kind, lang=baseline.get("lang", ""))
            words.append(xml.new("word", None, item))

    def _words(self, phrase: Element) -> list[tuple[Element, Element]]:
        """Each with the item that holds its text."""
        found = []
        for word in phrase.iterfind("words/word"):
            if xml.text_of(item := _item(word, "txt", self._language)) or xml.text_of(
                item := _item(word, "punct")
            ):
                found.append((word, item))
        return found

    def _own_morphs(self, word: Element) -> list[Element]:
        groups = (group for group in word.iterchildren("morphemes") if not _is_guess(group))
        return [morph for group in groups for morph in group.iterchildren("morph")]

    def _morphs(self, word: Element) -> list[str]:
        return [
            xml.text_of(_item(morph, "txt", self._language)) for morph in self._own_morphs(word)
        ]

    def _tag(self, word: Element) -> str:
        if (tag := _item(word, "pos", self._tag_language)) is not None:
            return "" if _is_guess(tag) else xml.text_of(tag)
        if not (morphs := self._own_morphs(word)):
            return ""
        by_morph = [xml.text_of(_item(morph, "msa", self._tag_language)) for morph in morphs]
        return stem_tag(self._morphs(word), by_morph)

    def with_guesses(self, guessed: Sequence[Sentence]) -> bytes:
        """FLEx's own guesses stay too, since they may carry glosses."""
        for phrase, own, other in zip(self._phrases, self.sentences, guessed, strict=True):
            for (word, item), guess in zip(
                self._words(phrase), guesses_for(own, other), strict=True
            ):
                language = item.get("lang", "")
                if item.get("type") != "txt":
                    continue
                if guess.morphs and word.find("morphemes/morph") is None:
                    if (group := word.find("morphemes")) is None:
                        xml.put_after(
                            word.xpath("item[@type='txt']")[-1], group := xml.new("morphemes")
                        )
                    group.set("analysisStatus", _GUESS)
                    for text, kind in guess.morphs:
                        form = xml.new("item", text, type="txt", lang=language)
                        group.append(xml.new("morph", None, form, type=kind))
                if guess.tag and not xml.text_of(_item(word, "pos")):
                    name, status = (
                        self._tag_names.get(guess.tag, guess.tag),
                        {"analysisStatus": _GUESS},
                    )
                    xml.put_after(
                        word[-1],
                        xml.new("item", name, type="pos", lang=self._new_tag_language, **status),
                    )
        return xml.written(self._top)
