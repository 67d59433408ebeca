"""The tagger's speed beside the peer script's."""

import sys
from pathlib import Path

import peer
import pycrfsuite
from accuracy import words_in
from common import Table, compared, cost, fewform_cost, one_core, seconds

import fewform
from fewform.data.sentence import batches
from fewform.text.tokenizer import Tokenizer


def novels(data: Path, tokens: int = 1_000_000) -> list[fewform.Sentence]:
    """Text that no model here is trained or tuned on, so it holds many new words."""
    return next(
        batches(fewform.TextFile(data / "tag/novels/raw.txt").sentences(Tokenizer()), tokens)
    )


def tagger(data: Path, split: str) -> Table:
    text, listed = data / "tag/english/text.txt", data / "tag/english/prototypes.txt"
    yield ["one core", "fewform, s", "SVD and CRFsuite, s", "speed-up"]
    with one_core() as scratch:
        model, other, tokenised, raw = (scratch / n for n in ("model", "peer", "tokens", "raw"))
        train = "train", "tagger", text, "--tokenized", "--prototypes", listed, "-o", model
        script = cost(sys.executable, peer.__file__, text, listed, other, runs=2).seconds
        first = fewform_cost(*train, NUMBA_CACHE_DIR=str(scratch / "cache")).seconds
        yield compared("train, compiling first", first, script)
        yield compared("train", fewform_cost(*train, runs=3).seconds, script)

        fitted, edited = fewform.load(model), words_in(listed)
        edited["NOUN"].append("house")
        source = fewform.TextFile(text, tokenized=True)
        training = seconds(lambda: fewform.Tagger().fit(source, prototypes=listed))
        relearning = seconds(lambda: fitted.relearn(prototypes=edited))
        yield compared("`relearn`, against a warm `fit`", relearning, training)

        sentences = novels(data)
        known = [line.split() for line in text.read_text("utf-8").splitlines()] * 4
        for name, words in ("known", known), ("novels'", [s.words for s in sentences]):
            own = seconds(lambda: fewform.load(model).predict(words))  # noqa: B023
            tagging = seconds(lambda: peer.tag(other, words), 2)  # noqa: B023
            yield compared(f"`load` and `predict`, 1M {name} tokens", own, tagging)

        opened, few = pycrfsuite.Tagger(), [sentence.words for sentence in sentences[:5000]]
        opened.open(str(other))
        # A model remembers new words, so each run has its own.
        fresh = [fewform.load(model) for _ in range(3)]

        def one_by_one() -> list:
            own = fresh.pop()
            return [own.predict([words]) for words in few]

        yield compared(
            "`predict` on 5,000 sentences of novels, one a call",
            seconds(one_by_one),
            seconds(lambda: [opened.tag(peer.features(words)) for words in few]),
        )

        tokenised.write_text("\n".join(" ".join(s.words) for s in sentences), "utf-8")
        raw.write_bytes(
            (data / "tag/novels/raw.txt").read_bytes().decode()[: sentences[-1].start].encode()
        )
        run = "run", model, "--format", "tsv"
        own = fewform_cost(*run, tokenised, "--tokenized", runs=3).seconds
        script = cost(sys.executable, peer.__file__, tokenised, other, runs=3).seconds
        yield compared("`run` on 1M tokens of novels", own, script)
        yield compared(
            "the same as raw text, against tokenised", fewform_cost(*run, raw, runs=3)[0], own
        )
