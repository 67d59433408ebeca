"""The tagger's speed beside the peer script's. Each figure is the best of a few runs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import peer
from accuracy import Table, words_in

import fewform
from fewform.text.tokenizer import Tokenizer

TOKENS = 1_000_000


def seconds(job: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments: object, **variables: str) -> Callable[[], object]:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    line = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, line, env=environment, check=True, capture_output=True)


def one_core(data: Path, split: str) -> Table:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield from _one_core(data / "tag", Path(scratch))
    finally:
        os.sched_setaffinity(0, cores)


def _one_core(sets: Path, scratch: Path) -> Table:
    text, listed = sets / "english/text.txt", sets / "english/prototypes.txt"
    model, peer_model = scratch / "model", scratch / "peer"
    train = "-m", "fewform", "train", "tagger", text, "--tokenized", "--prototypes", listed

    def compared(name: str, own: float, other: float) -> list[str]:
        return [name, f"{own:.2f}", f"{other:.2f}", f"{other / own:.2f}×"]

    yield ["one core", "fewform, s", "SVD and CRFsuite, s", "speed-up"]
    script = seconds(command(peer.__file__, text, listed, peer_model))
    yield compared("train on english", seconds(command(*train, "-o", model)), script)
    mrf = command(*train, "-o", scratch / "mrf", "--method", "mrf")
    yield compared("the same with mrf", seconds(mrf, runs=2), script)
    first = command(*train, "-o", model, NUMBA_CACHE_DIR=str(scratch / "cache"))
    yield compared("the default, compiling first", seconds(first, runs=1), script)

    def fit() -> fewform.Tagger:
        return fewform.Tagger().fit(fewform.TextFile(text, tokenized=True), prototypes=listed)

    tagger, edited = fit(), words_in(listed)
    edited["NOUN"].append("house")
    training, relearning = seconds(fit), seconds(lambda: tagger.relearn(prototypes=edited))
    yield ["train on english in the library, all loaded", f"{training:.2f}", "", ""]
    yield [
        "relearn after an edit",
        f"{relearning:.2f}",
        "",
        f"{training / relearning:.1f}× training",
    ]
    known = [line.split() for line in text.read_text("utf-8").splitlines()] * 4
    own, tagging = (
        seconds(lambda: tagger.predict(known)),
        seconds(lambda: peer.tag(peer_model, known)),
    )
    yield compared("tag 1M tokens of english in the library", own, tagging)

    # Novels are text that neither model has seen, so they hold unknown words.
    raw = sets / "novels/raw.txt"
    sentences, tokens = [], 0
    for sentence in fewform.TextFile(raw).sentences(Tokenizer()):
        if tokens < TOKENS:
            sentences.append(sentence.words)
            tokens += len(sentence)
    tagging = seconds(lambda: peer.tag(peer_model, sentences))
    own = seconds(lambda: fewform.load(model).predict(sentences))
    yield compared("load, and tag 1M tokens of novels", own, tagging)
    tokenised = scratch / "tokenised.txt"
    tokenised.write_text("\n".join(map(" ".join, sentences)), "utf-8")
    run = "-m", "fewform", "run", model, "--format", "tsv"
    for name, job in (
        ("`run` on those tokens", command(*run, tokenised, "--tokenized")),
        ("`run` on the raw novels", command(*run, raw)),
        (
            "train on the raw novels",
            command(
                *train[:4],
                raw,
                "-o",
                scratch / "novels",
                "--prototypes",
                Path(__file__).parents[1] / "examples/english.txt",
            ),
        ),
    ):
        yield [name, f"{seconds(job):.2f}", "", ""]
