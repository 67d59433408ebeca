"""Draws docs/accuracy.svg from the tables in docs/benchmarks.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
# Each job's section, the beginnings of its two rows, the column, and the peer's name.
JOBS = {
    "Tagging, from prototypes": (
        "Tagging",
        "fewform |",
        "SVD and CRFsuite |",
        -1,
        "SVD and CRFsuite",
    ),
    "Values, from prototypes": (
        "Fields",
        "fewform |",
        "looking up",
        -1,
        "looking up the list",
    ),
    "Morphs, in a new language": (
        "Segmenting",
        "networks fitted without",
        "Morfessor |",
        -1,
        "Morfessor",
    ),
    "Tags, through translations": (
        "Translations",
        "source tagged, supplied",
        "projection and",
        -1,
        "projection and CRFsuite",
    ),
    "Trees, from a small treebank": (
        "Parsing",
        "gum-small | fewform",
        "gum-small | Berkeley",
        2,
        "Berkeley",
    ),
}
LEFT, SCALE, STEP = 220, 4, 54


def main() -> None:
    page, parts = (DOCS / "benchmarks.md").read_text("utf-8"), []
    for place, (job, (section, own, other, column, peer)) in enumerate(JOBS.items()):
        text, top = page.split(f"\n## {section}\n")[1], 36 + place * STEP
        parts.append(f'<text x="10" y="{top + 24}">{job}</text>')
        for y, start, name, fill in (
            (top, own, "fewform", "#0b57b0"),
            (top + 21, other, peer, "#aab"),
        ):
            value = float(
                re.search(rf"^\| ({re.escape(start)}.*) \|$", text, re.M)[1].split("|")[column]
            )
            end = LEFT + SCALE * value
            parts.append(f'<path d="M{LEFT} {y}H{end:.0f}v18H{LEFT}z" fill="{fill}"/>')
            parts.append(f'<text x="{end + 6:.0f}" y="{y + 14}">{value} {name}</text>')
    size = f'width="820" height="{40 + len(JOBS) * STEP}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">',
        f'<rect {size} fill="#fff"/>',
        '<text x="10" y="20" font-weight="bold">Test accuracy or F1, in percent</text>',
    ]
    (DOCS / "accuracy.svg").write_text("\n".join([*lines, *parts, "</svg>\n"]), "utf-8")


if __name__ == "__main__":
    main()
