"""Measures the figures in the docs, and prints them as Markdown tables.

python benchmarks/run.py --data DIR [--berkeley JAR] [--quick] [--split dev] [TABLE]...
"""

import argparse
import warnings
from importlib import import_module
from pathlib import Path

from common import OPTIONS

from fewform import InputWarning

# Each is imported when it runs, so that a table needs only its own peers.
TABLES = {
    "sentences": "splitting.sentences",
    "tagger": "accuracy.default_method",
    "tagger-refining": "refining.more_evidence",
    "tagger-labelled": "labelled.accuracy",
    "tagger-labelled-speed": "labelled.speed",
    "tagger-confidence": "refining.confidence",
    "tagger-raw": "accuracy.raw_text",
    "tagger-speed": "speed.tagger",
    "tagger-encoder": "accuracy.with_encoder",
    "tagger-paper": "papers.tags",
    "tagger-base-paper": "papers.unnamed_tags",
    "fields": "extraction.accuracy",
    "fields-chosen": "extraction.chosen",
    "fields-some": "extraction.some_fields",
    "fields-encoder": "extraction.with_encoder",
    "fields-speed": "extraction.speed",
    "fields-paper": "papers.fields",
    "segmenter": "segmentation.accuracy",
    "segmenter-speed": "segmentation.speed",
    "segmenter-paper": "segmentation.paper_settings",
    "bilingual": "translation.accuracy",
    "bilingual-speed": "translation.speed",
    "bilingual-paper": "translation.paper_settings",
    "parser": "parsing.beside_berkeley",
    "parser-paper": "parsing.paper_models",
    "interfaces": "interfaces.every_interface",
    "kernels": "interfaces.kernels",
    "scale": "scale.growth",
    "workers": "scale.workers",
}
SLOW = "paper", "encoder", "scale", "workers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--berkeley", type=Path, metavar="JAR", help="the Berkeley Parser 1.7")
    parser.add_argument("--quick", action="store_true", help="one set and one run of each")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"no folder {arguments.data}")
    if unknown := set(arguments.tables) - TABLES.keys():
        parser.error(f"no table {unknown.pop()!r}")
    OPTIONS.quick, OPTIONS.berkeley = arguments.quick, arguments.berkeley
    warnings.simplefilter("ignore", InputWarning)
    usual = [name for name in TABLES if not (arguments.quick and name.endswith(SLOW))]
    for name in arguments.tables or usual:
        print(f"## {name}\n")
        module, function = TABLES[name].split(".")
        is_header = True
        for cells in getattr(import_module(module), function)(
            arguments.data, f"{arguments.split}.tsv"
        ):
            print(f"| {' | '.join(cells)} |" if cells else "", flush=True)
            if is_header:
                print("|---" + "|--:" * (len(cells) - 1) + "|")
            is_header = not cells
        print()


if __name__ == "__main__":
    main()
