"""Treebanks in the manner of the Penn historical corpora, such as IcePaHC and Tycho Brahe.

Their brackets are Penn's, but empty elements have no -NONE- above them, and a word may carry its
lemma, as in `(VBDI brosti-brosa)`.
"""

import re
from collections.abc import Iterable
from itertools import accumulate

from fewform.data.trees import Constituent, Tree

_NOT_TEXT = re.compile(r"(?:CODE|CODING|ID|LB|META|METADATA|VERSION)(?:[-=].*)?")
_TRACE = re.compile(r"\*\w+\*(?:[-=].*)?|\*-\d+")
_COMMENT = re.compile(r"\{[A-Z]+:.*\}")
_NUMBER_TAG = re.compile(r"(?:NUM|CD|CARD|SYM|LS)\b")
_PUNCTUATION_TAG = re.compile(r"PUNC|PON|NFP|\W")
_INDEX = re.compile(r"(?<=.)(?:[-=]\d+)+$")
_DASH = re.compile(r"</?dash/?>")
# With lemmas nearly every word has a hyphen inside. Without them, hardly any has.
_SHARE_WITH_LEMMAS = 0.7


def has_traces(trees: Iterable[Tree]) -> bool:
    return any(_TRACE.fullmatch(word) for tree in trees for word in tree.words)


def has_lemmas(trees: Iterable[Tree]) -> bool:
    """Decided for a whole file, since one `a-b` could as well be a word with a hyphen."""
    words = [word for tree in trees for word in cleaned(tree, with_lemmas=False).words]
    if not {".-.", ",-,"}.isdisjoint(words):
        return True
    joined = sum("-" in word[1:-1] for word in words)
    return joined > 1 and joined >= _SHARE_WITH_LEMMAS * len(words)


def cleaned(tree: Tree, with_lemmas: bool) -> Tree:
    """With only the words of the text, and the constituents that hold some."""
    leaves = list(zip(tree.tags, tree.words, strict=True))
    is_kept = [not _NOT_TEXT.fullmatch(tag) and not _is_empty(tag, word) for tag, word in leaves]
    for label, first, end, _ in tree.constituents:
        if _NOT_TEXT.fullmatch(label):
            is_kept[first:end] = [False] * (end - first)
    places = list(accumulate(is_kept, initial=0))
    kept = [leaf for leaf, stays in zip(leaves, is_kept, strict=True) if stays]
    return Tree(
        [_DASH.sub("-", _form(word) if with_lemmas else word) for _, word in kept],
        [_INDEX.sub("", tag) for tag, _ in kept],
        [
            Constituent(label, places[first], places[end])
            for label, first, end, _ in tree.constituents
            if places[first] < places[end]
        ],
    )


def _is_empty(tag: str, word: str) -> bool:
    if word == "0":
        return not _NUMBER_TAG.match(tag)
    if word == "*":
        return not _NUMBER_TAG.match(tag) and not _PUNCTUATION_TAG.match(tag)
    return bool(_TRACE.fullmatch(word) or _COMMENT.fullmatch(word))


def _form(word: str) -> str:
    """A lemma has as many hyphens as its word, or else fewer."""
    pieces = word.split("-")
    form = "-".join(pieces[: (len(pieces) + 1) // 2])
    return form or word
