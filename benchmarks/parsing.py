"""The parser beside the Berkeley Parser, and the paper's models beside each other."""

import sys
from pathlib import Path

import numpy as np
from common import OPTIONS, Table, cost, fewform_cost, one_core, some

from fewform import Parser, score_trees
from fewform.data.trees import Tree
from fewform.formats.trees import trees_in

# Each set's test file, and the cycles with which Berkeley does best on it.
SETS = {"gum-small": ("test", 4), "icepahc": ("test", 4), "gum": ("test-40", 5)}
JAVA = "java", "-XX:+UseSerialGC"


def trees(path: Path) -> list[Tree]:
    return [tree for tree, _, _ in trees_in(path)]


def beside_berkeley(data: Path, split: str) -> Table:
    """Whole commands on one core."""
    if not OPTIONS.berkeley:
        print("No --berkeley JAR was given, so its rows are left out.", file=sys.stderr)
    yield ["set", "parser", "F1", "training, s", "peak MB", "parsing, s", "sentences"]
    with one_core() as scratch:
        model, words, output, plain = (
            scratch / name for name in ("model", "words", "out.mrg", "plain")
        )
        Parser(cycles=1).fit(trees(data / "parse/gum-small/dev.mrg")).predict([["compiled"]])
        for name, (test, cycles) in some(SETS.items()):
            folder = data / "parse" / name
            gold = trees(folder / f"{test if split.startswith('test') else 'dev'}.mrg")
            words.write_text("".join(" ".join(tree.words) + "\n" for tree in gold), "utf-8")

            def result(parser: str, training: tuple, parsing: tuple) -> list[str]:
                figures = 100 * score_trees(gold, output).f1, *training, parsing[0]  # noqa: B023
                return [name, parser, *(f"{x:.1f}" for x in figures), str(len(gold))]  # noqa: B023

            one = "--method", "split-merge", "--set", f"cycles={cycles}"
            for parser, options in ("fewform", ("--dev", folder / "dev.mrg")), ("one grammar", one):
                training = fewform_cost(
                    "train", "parser", folder / "train.mrg", *options, "-o", model
                )
                yield result(
                    parser,
                    training,
                    fewform_cost("run", model, words, "--tokenized", "-o", output, runs=2),
                )
            if OPTIONS.berkeley and not OPTIONS.quick:
                plain.write_text(
                    "".join(f"{tree}\n" for tree in trees(folder / "train.mrg")), "utf-8"
                )
                trainer = (
                    "-cp",
                    OPTIONS.berkeley,
                    "edu.berkeley.nlp.PCFGLA.GrammarTrainer",
                    "-path",
                    plain,
                )
                training = cost(
                    *JAVA, *trainer, "-treebank", "SINGLEFILE", "-SMcycles", cycles, "-out", model
                )
                files = "-gr", model, "-inputFile", words, "-outputFile", output
                yield result(
                    f"Berkeley, {cycles} cycles",
                    training,
                    cost(*JAVA, "-jar", OPTIONS.berkeley, *files),
                )


def number_in_one_tag(training: list[Tree], **settings: object) -> float:
    """With NN and NNS made one tag, and VBZ and VBP: how well a noun's value gives its number."""
    merged = {"NNS": "NN", "VBZ": "VBP"}
    blurred = [
        Tree(t.words, [merged.get(tag, tag) for tag in t.tags], t.constituents) for t in training
    ]
    model = Parser(**settings).fit(blurred).fitted
    words = np.array(["", *model.words.values[0]], object)[
        model.entries.keys[:, 0] >> np.uint64(16)
    ]
    is_noun = model.entries.tags == model.skeleton.names.index("NN")
    values = dict(
        zip(words[is_noun], model.grammars[0].word_counts[is_noun].argmax(axis=1), strict=True)
    )
    table = np.zeros((2, 64))
    for word, tag in {pair for t in training for pair in zip(t.words, t.tags, strict=True)}:
        if tag in ("NN", "NNS") and word in values:
            table[int(tag == "NNS"), values[word]] += 1
    return float((table / table.sum(axis=1, keepdims=True)).max(axis=0).sum() / 2)


def paper_models(data: Path, split: str) -> Table:
    folder = data / "parse/gum"
    training = trees(folder / "train.mrg")
    gold = trees(folder / ("test-40.mrg" if split.startswith("test") else "dev.mrg"))
    yield ["gum", "F1", "rule weights"]
    inherit, as_printed = {"method": "inherit"}, {"method": "inherit", "draws": "symbol"}
    for name, settings in (
        ("PCFG", {"method": "pcfg"}),
        ("PCFG-LA, L = 2", {"method": "latent", "values": 2}),
        ("PCFG-LA, L = 4", {"method": "latent", "values": 4}),
        ("PCFG-LA, L = 8", {"method": "latent"}),
        ("INHERIT, L = 16", inherit),
        ("INHERIT, L = 8", inherit | {"values": 8}),
        ("INHERIT, to the head or neither", inherit | {"patterns": "head,neither"}),
        ("INHERIT, three features of L = 8", inherit | {"values": 8, "grammars": 3}),
        ("`draws=symbol`, L = 16", as_printed),
        ("`draws=symbol`, three features of L = 8", as_printed | {"values": 8, "grammars": 3}),
    ):
        parser = Parser(**settings).fit(training)
        yield [name, f"{100 * parser.score(gold):.1f}", f"{parser.parameters():,}"]
    yield []
    yield ["NN and NNS as one tag", "noun types whose value gives their number"]
    for name, method in ("INHERIT, L = 16", "inherit"), ("PCFG-LA, L = 8", "latent"):
        yield [name, f"{100 * number_in_one_tag(training, method=method):.1f}"]
