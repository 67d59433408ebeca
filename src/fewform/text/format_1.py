"""Where sentences begin for a model of format 1, which keeps the splitting that it learnt from."""

import regex
import sentencex

# sentencex never splits inside quotes, so one stray quote would fuse many sentences.
# It sees spaces in their place, as it does for line ends.
_HIDDEN = regex.compile(r"[\"“”„‟«»‹›‘‚`「」『』\u200b\ufeff]|(?<!\w)['’]|['’](?!\w)|[^\S ]")
_OPENING = regex.compile(r"(?r)(?:(?<=\s)[^\s\w]+|[\p{Ps}“‘]+)(?<![\p{Sentence_Terminal}])")
_OPENING_REACH = 8
# A stop with no space after it, as in an address, ends nothing. Nor does that of `"Stop!" said he`.
_GOES_ON = regex.compile(r"(?<=[.!?'\"])|(?<=[\"'\p{Pf}\p{Pi})]\s{1,8})\p{Ll}")


def sentence_starts(paragraph: str) -> list[int]:
    """The offset of each sentence. The first is 0, and none falls inside a token."""
    starts, position = [0], 0
    shown = _HIDDEN.sub(" ", paragraph)
    for sentence in sentencex.segment("en", shown)[:-1]:
        position = shown.find(sentence, position) + len(sentence)
        opening = _OPENING.match(paragraph, max(0, position - _OPENING_REACH), position)
        start = opening.start() if opening else position
        if start > starts[-1] and not _GOES_ON.match(paragraph, start):
            starts.append(start)
    return starts
