"""A vector for each word type from a pretrained encoder, which sees a few of its occurrences."""

from typing import Any, NamedTuple

import numpy as np

from fewform.data.arrays import Floats, Longs
from fewform.data.corpus import Corpus
from fewform.errors import InputError
from fewform.runtime import progress


class Depth(NamedTuple):
    layers: tuple[int, ...]
    """Those that are summed. Later ones would only cost time."""
    reach: int
    """Words on each side in a window."""
    common_words: int
    """So many get several occurrences, since they count for more."""


# Early layers and near words tell most about a word's grammar, later and further ones its meaning.
FOR_TAGS, FOR_FIELDS = Depth((4,), 3, 500), Depth((6, 8), 10, 1500)
_OCCURRENCES = 4
# These two bound the time on a large text: the commonest words, as met in its first tokens.
_MOST_WORDS, _MOST_TOKENS = 30_000, 5_000_000
# A word at a window's edge has little context.
_EDGE_WEIGHT = 0.3
# These bound the memory of a batch.
_WINDOWS_IN_A_BATCH, _MOST_SUBWORDS = 64, 96


def windows_of(corpus: Corpus, seed: int, depth: Depth) -> list[tuple[int, int]]:
    """Short stretches of the text. A word is seen in one if it is not at its edge."""
    ids, bounds, size = corpus.ids, corpus.bounds, min(len(corpus.words), _MOST_WORDS)
    places = np.random.default_rng(seed).permutation(min(len(ids), _MOST_TOKENS))
    places = places[np.argsort(ids[places], kind="stable")]
    firsts = np.searchsorted(ids[places], np.arange(size + 1))
    seen, windows = np.zeros(len(corpus.words), np.int64), []
    for word in range(size - 1, -1, -1):
        missing = (_OCCURRENCES if word < depth.common_words else 1) - seen[word]
        for place in places[firsts[word] : firsts[word + 1]][: max(missing, 0)].tolist():
            start, end = bounds[np.searchsorted(bounds, place, "right") - 1 :][:2].tolist()
            first, last = max(start, place - depth.reach), min(end, place + depth.reach + 1)
            seen[ids[first + (first > start) : last - (last < end)]] += 1
            windows.append((first, last))
    return windows


def encoded(corpus: Corpus, name: str, seed: int, depth: Depth) -> Floats:
    """Words × dimensions: the mean over a word's subwords and occurrences, or zeros."""
    try:
        import torch
        import transformers
    except ImportError:
        raise InputError(
            "an encoder needs torch. Install fewform with the extra encoder."
        ) from None
    tokenizer, model = _load(transformers, name, max(depth.layers))
    sums = np.zeros((len(corpus.words), model.config.hidden_size), np.float32)
    windows = windows_of(corpus, seed, depth)
    rows = [corpus.ids[first:last] for first, last in windows]
    words = [[corpus.words[i] for i in row.tolist()] for row in rows]
    pieces = tokenizer(words, is_split_into_words=True, truncation=True, max_length=_MOST_SUBWORDS)
    order = sorted(range(len(rows)), key=lambda row: len(pieces["input_ids"][row]))
    with progress.step("Encoding words", len(order)) as advance, torch.inference_mode():
        for first in range(0, len(order), _WINDOWS_IN_A_BATCH):
            batch = order[first : first + _WINDOWS_IN_A_BATCH]
            padded = tokenizer.pad(
                {"input_ids": [pieces["input_ids"][row] for row in batch]}, return_tensors="pt"
            )
            states = model(**padded, output_hidden_states=True).hidden_states
            summed = sum(states[min(layer, len(states) - 1)] for layer in depth.layers)
            for row, state in zip(batch, torch.as_tensor(summed).float().numpy(), strict=True):
                owners: Longs = np.array([-1 if i is None else i for i in pieces.word_ids(row)])
                members = owners == np.arange(len(rows[row]))[:, None]
                weights = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
                weights[[0, -1]] *= _EDGE_WEIGHT
                np.add.at(sums, rows[row], weights.astype(np.float32) @ state[: len(owners)])
            advance(len(batch))
    return sums


def _load(transformers: Any, name: str, layers: int) -> tuple[Any, Any]:
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the layers that are left out.
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config.num_hidden_layers = min(config.num_hidden_layers, layers)
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, add_prefix_space=True, padding_side="right", trust_remote_code=False
        )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        model = transformers.AutoModel.from_pretrained(name, config=config, trust_remote_code=False)
    except (OSError, ValueError, AttributeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot be loaded as an encoder: {cause}", name) from None
    finally:
        transformers.logging.set_verbosity(level)
    return tokenizer, model.eval()
