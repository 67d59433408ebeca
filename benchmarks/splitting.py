"""Finding sentences in raw text, beside ICU, sentencex and Punkt."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import sentencex
from common import Table, row, some
from icu4py.breakers import SentenceBreaker
from nltk.tokenize.punkt import PunktSentenceTokenizer

from fewform import Tagger

# The peers are told the language.
CODES = {"italian": "it", "latvian": "lv", "turkish": "tr", "wolof": "wo"}
SENTENCES_IN_A_PARAGRAPH = 8


def paragraphs(sentences: list[str]) -> list[list[str]]:
    size = SENTENCES_IN_A_PARAGRAPH
    return [sentences[first : first + size] for first in range(0, len(sentences), size)]


def extents(sentences: Iterable[str]) -> set[tuple[int, int]]:
    """In characters other than spaces."""
    sizes = filter(None, (len("".join(sentence.split())) for sentence in sentences))
    return set(pairwise(accumulate(sizes, initial=0)))


def sentence_f1(gold: list[list[str]], split: Callable[[str], Iterable[str]]) -> float:
    pairs = [(extents(own), extents(split(" ".join(own)))) for own in gold]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def splitters(folder: Path) -> dict[str, Callable[[str], Iterable[str]]]:
    raw = list(map(" ".join, paragraphs((folder / "raw.txt").read_text("utf-8").splitlines())))
    tagger, code = Tagger().fit(raw), CODES[folder.name]
    return {
        "fewform": lambda text: [sentence.text for sentence in tagger.annotate([text])],
        "ICU": lambda text: SentenceBreaker(text, f"{code}@ss=standard"),
        "sentencex": partial(sentencex.segment, code),
        "Punkt": PunktSentenceTokenizer("\n\n".join(raw)).tokenize,
    }


def sentences(data: Path, split: str) -> Table:
    folders, scores = some(data / "treebanks" / name for name in CODES), {}
    for folder in folders:
        treebank = (folder / split).with_suffix(".conllu").read_text("utf-8")
        gold = paragraphs(re.findall(r"^# text = (.*)", treebank, re.M))
        for name, own in splitters(folder).items():
            scores.setdefault(name, []).append(sentence_f1(gold, own))
    yield ["sentence F1", *(folder.name for folder in folders), "mean"]
    yield from (row(name, own) for name, own in scores.items())
