"""A segmenter as a Unigram model of Hugging Face's `tokenizers`, which then needs no fewform."""

import math
from collections import Counter
from typing import Any

from fewform.errors import InputError
from fewform.segment.segmenter import Segmenter

_START, _UNKNOWN = "▁", "<unk>"
# Of correcting the scores, each by a smaller step. Each takes a pass over the words.
_ROUNDS = 10
# The most that the first round moves a score.
_STEP = 1.2
# It bounds the time of a round, and the size of the vocabulary.
_MOST_WORDS = 50_000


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
    # Single characters and bytes spell whatever the morphs cannot, as if each had been seen once.
    spare = [_START, *sorted(set("".join(words))), *(f"<0x{byte:02X}>" for byte in range(256))]
    scores = dict.fromkeys([_UNKNOWN, *spare], math.log(1 / total))
    scores |= {piece: math.log(count / total) for piece, count in sorted(counts.items())}

    def as_scored() -> Any:
        model = tokenizers.models.Unigram(list(scores.items()), 0, byte_fallback=True)
        return tokenizers.Tokenizer(model)

    for done in range(_ROUNDS):
        step, errors = _STEP * (1 - done / _ROUNDS), counts.copy()
        for cut in as_scored().encode_batch([_START + word for word in words]):
            errors.subtract(cut.tokens)
        for piece, error in errors.items():
            if error and piece in scores:
                scores[piece] += step * error / (abs(error) + counts[piece])
    found, normalizers, splitters = (
        as_scored(),
        tokenizers.normalizers,
        tokenizers.pre_tokenizers,
    )
    folds = [normalizers.Replace(*pair) for pair in ("İi", "ςσ", "’'")]
    found.normalizer = normalizers.Sequence(
        [normalizers.NFC(), folds[0], normalizers.Lowercase(), *folds[1:]]
    )
    in_words = "'" + _START + segmenter.tokenizer.word_characters
    kept = "".join(f"\\x{{{ord(character):x}}}" for character in in_words)
    punctuation = splitters.Split(tokenizers.Regex(f"[^\\w\\p{{M}}{kept}]"), "isolated")
    found.pre_tokenizer = splitters.Sequence(
        [splitters.WhitespaceSplit(), splitters.Metaspace(), punctuation]
    )
    found.decoder = tokenizers.decoders.Sequence(
        [tokenizers.decoders.ByteFallback(), tokenizers.decoders.Metaspace()]
    )
    return found
