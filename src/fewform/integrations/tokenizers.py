"""A segmenter as a Unigram model of Hugging Face's `tokenizers`, which then needs no fewform."""

import math
from collections import Counter
from typing import Any

from fewform.errors import InputError
from fewform.segment.segmenter import Segmenter

_START, _UNKNOWN = "▁", "<unk>"
_ROUNDS, _STEP = 10, 0.6
_MOST_WORDS = 50_000
_UNUSED = 0.05


def to_tokenizer(segmenter: Segmenter) -> Any:
    """Scores start from the morphs' counts. Each round moves them toward the segmenter's cuts."""
    try:
        import tokenizers
    except ImportError:
        raise InputError(
            "this needs tokenizers. Install fewform with the extra tokenizers."
        ) from None
    words = [word for word in segmenter.fitted.words[:_MOST_WORDS] if _START not in word]
    wanted = [[_START + first, *rest] for first, *rest in segmenter.predict(words)]
    counts = Counter(piece for pieces in wanted for piece in pieces)
    total = counts.total()
    # Single characters and bytes spell whatever the morphs cannot.
    spare = [_START, *sorted(set("".join(words))), *(f"<0x{byte:02X}>" for byte in range(256))]
    scores = dict.fromkeys([_UNKNOWN, *spare], math.log(_UNUSED / total))
    scores |= {piece: math.log(count / total) for piece, count in sorted(counts.items())}

    def as_scored() -> Any:
        model = tokenizers.models.Unigram(list(scores.items()), 0, byte_fallback=True)
        return tokenizers.Tokenizer(model)

    for done in range(_ROUNDS):
        errors = counts.copy()
        for cut in as_scored().encode_batch([_START + word for word in words]):
            errors.subtract(cut.tokens)
        for piece, error in errors.items():
            if error and piece in scores:
                scores[piece] += (
                    _STEP * error / (abs(error) + 0.1 * counts[piece]) * 2 * (1 - done / _ROUNDS)
                )
    found, normalizers, splitters = (
        as_scored(),
        tokenizers.normalizers,
        tokenizers.pre_tokenizers,
    )
    folds = [normalizers.Replace(*pair) for pair in ("İi", "ςσ", "’'")]
    found.normalizer = normalizers.Sequence(
        [normalizers.NFC(), folds[0], normalizers.Lowercase(), *folds[1:]]
    )
    kept = "".join(
        f"\\x{{{ord(mark):x}}}" for mark in "'" + _START + segmenter.tokenizer.word_characters
    )
    marks = splitters.Split(tokenizers.Regex(f"[^\\w\\p{{M}}{kept}]"), "isolated")
    found.pre_tokenizer = splitters.Sequence(
        [splitters.WhitespaceSplit(), splitters.Metaspace(), marks]
    )
    found.decoder = tokenizers.decoders.Sequence(
        [tokenizers.decoders.ByteFallback(), tokenizers.decoders.Metaspace()]
    )
    return found
