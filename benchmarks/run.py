"""Measures the figures in the docs, and prints them as Markdown tables.

python benchmarks/run.py --data DIR [--split dev] [TABLE]...
"""

import argparse
import warnings
from pathlib import Path

import accuracy
import refining
import speed

from fewform import InputWarning

TABLES = {
    "accuracy": accuracy.default_method,
    "refining": refining.more_evidence,
    "confidence": refining.confidence,
    "raw": accuracy.raw_text,
    "speed": speed.one_core,
    "paper": accuracy.paper_settings,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    if not accuracy.sets_in(arguments.data):
        parser.error(f"no tagging sets in {arguments.data / 'tag'}")
    if unknown := set(arguments.tables) - TABLES.keys():
        parser.error(f"no table {unknown.pop()!r}")
    warnings.simplefilter("ignore", InputWarning)
    for name in arguments.tables or TABLES:
        for number, cells in enumerate(TABLES[name](arguments.data, f"{arguments.split}.tsv")):
            print("|", " | ".join(cells), "|", flush=True)
            if number == 0:
                print("|---" + "|--:" * (len(cells) - 1) + "|")
        print()


if __name__ == "__main__":
    main()
