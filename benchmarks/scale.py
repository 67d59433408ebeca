"""Ten times the input, and twice the cores."""

import tempfile
from pathlib import Path

import numpy as np
from common import Table, fewform_cost

RARE = 3
LETTERS = str.maketrans("0123456789", "bdaeklimos")


def grown(source: Path, tokens: int, path: Path) -> Path:
    """Lines drawn from the source. Its rare words get new endings, by Zipf's law, without end."""
    random, lines = np.random.default_rng(0), source.read_text("utf-8").splitlines()
    words = np.array([word for line in lines for word in (*line.split(), "\n")], object)
    forms, ids, counts = np.unique(words, return_inverse=True, return_counts=True)
    sentences = np.split(ids, np.flatnonzero(words == "\n")[:-1] + 1)
    count = round(tokens * len(lines) / (len(words) - len(lines)))
    with path.open("w", encoding="utf-8") as stream:
        for chosen in np.array_split(random.integers(len(lines), size=count), count // 10_000 + 1):
            drawn = np.concatenate([sentences[i] for i in chosen])
            text, places = forms[drawn], np.flatnonzero(counts[drawn] <= RARE)
            ranks = random.zipf(2.0, len(places)).tolist()
            text[places] += np.array([str(r).translate(LETTERS) * (r > 1) for r in ranks], object)
            stream.write(" ".join(text))
    return path


def growth(data: Path, split: str) -> Table:
    english, headers, novel = data / "tag/english", data / "fields/headers", data / "parallel/1984"
    one = "--workers", 1
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def text(tokens: int, source: Path = english / "text.txt") -> tuple:
            path = scratch / f"{source.parent.name}{tokens}"
            return path if path.exists() else grown(source, tokens, path), "--tokenized"

        def listed(folder: Path):
            prototypes = "--prototypes", folder / "prototypes.txt"
            return lambda tokens: (*text(tokens, folder / "text.txt"), *prototypes)

        def first(source: Path, apart: str, count: int) -> Path:
            path = scratch / f"{count}{source.name}"
            path.write_text(apart.join(source.read_text("utf-8").split(apart)[:count]), "utf-8")
            return path

        def pairs(count: int) -> list[Path]:
            return [first(novel / f"{name}.train.tsv", "\n\n", count) for name in ("en", "bg")]

        def translated(count: int) -> tuple:
            source, target = pairs(count)
            return "--source", source, "--target", target

        words, treebank = data / "segment/finnish/words-large.txt", data / "parse/gum/train.mrg"
        jobs = [
            ("train tagger", 5_000_000, "tokens", listed(english)),
            ("train fields", 1_000_000, "tokens", listed(headers)),
            ("train segmenter", 15_000, "words", lambda n: [first(words, "\n", n)]),
            ("train bilingual", 500, "pairs", translated),
            ("train parser", 200, "trees", lambda n: [first(treebank, "\n", n)]),
            ("align", 500, "pairs", pairs),
            *(
                (f"run {kind}", 500_000, "tokens", text)
                for kind in ("tagger", "fields", "segmenter")
            ),
            ("run parser", 10_000, "tokens", text),
            ("report tagger", 500_000, "tokens", lambda n: ("--text", *text(n))),
        ]
        yield ["one worker", "size", "s", "MB", "ten times, s", "MB"]
        for name, size, unit, arguments in jobs:
            command, _, kind = name.partition(" ")
            if command == "train":
                line = command, kind, "-o", scratch / kind, *one
            else:
                line = command, *[scratch / kind] * bool(kind), "-o", scratch / "output", *one
            small, large = (fewform_cost(*line, *arguments(n)) for n in (size, 10 * size))
            costs = (
                f"{x:.{digits}f}"
                for own in (small, large)
                for x, digits in zip(own, (1, 0), strict=True)
            )
            yield [f"`{name}`", f"{size:,} {unit}", *costs]


def workers(data: Path, split: str) -> Table:
    english = data / "tag/english"
    yield ["", "one worker, s", "two, s", "speed-up"]
    with tempfile.TemporaryDirectory() as scratch:
        model, output = Path(scratch, "model"), Path(scratch, "output")
        text = grown(english / "text.txt", 40_000_000, Path(scratch, "text"))
        listed = "--prototypes", english / "prototypes.txt"
        fewform_cost("train", "tagger", english / "text.txt", "--tokenized", *listed, "-o", model)
        for name, line in (
            ("`run` a tagger on 40M tokens", ("run", model, text, "--tokenized")),
            (
                "`train parser` on gum",
                ("train", "parser", data / "parse/gum/train.mrg"),
            ),
        ):
            spent = [fewform_cost(*line, "-o", output, "--workers", n).seconds for n in (1, 2)]
            yield [name, *(f"{x:.1f}" for x in spent), f"{spent[0] / spent[1]:.2f}×"]
