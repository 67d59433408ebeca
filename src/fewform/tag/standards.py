"""What the names of the standard tag sets, UPOS and Penn, say about a label."""

from typing import NamedTuple


class Standard(NamedTuple):
    is_open: bool
    tokens: float
    """The label's usual percentage of all tokens."""
    rare_tokens: float
    """And of the tokens whose word comes at most twice."""


# Rounded means over development data: ten languages for UPOS, and two English corpora for Penn.
_OPEN = {
    "ADJ": (6.7, 9), "ADV": (3.8, 2.2), "INTJ": (0.2, 0.4), "NOUN": (22, 40), "NUM": (2, 3.7),
    "PROPN": (6.6, 18), "SYM": (0.1, 0.2), "VERB": (13, 24), "X": (0.3, 1),

    "ADD": (0.3, 3.7), "CD": (1.7, 4.3), "FW": (0.2, 0.9), "GW": (0.1, 0.2), "JJ": (6, 11),
    "JJR": (0.2, 0.2), "JJS": (0.2, 0.3), "LS": (0, 0.1), "NFP": (0.2, 1), "NN": (13, 22),
    "NNP": (6.4, 24), "NNPS": (0.3, 1.4), "NNS": (3.9, 10), "RB": (4.8, 3.2), "RBR": (0.2, 0),
    "UH": (0.8, 1.1), "VB": (3.8, 3.5), "VBD": (2.7, 2.8), "VBG": (1.6, 4.8), "VBN": (1.9, 3.4),
    "VBP": (2.6, 0.8), "VBZ": (2.4, 1.9),
}  # fmt: skip
_CLOSED = {
    "ADP": (9.6, 0.4), "AUX": (4.3, 0.4), "CCONJ": (2.6, 0.1), "DET": (7.3, 0.5), "PART": (2, 0.4),
    "PRON": (5.6, 0.6), "PUNCT": (12, 0.1), "SCONJ": (2.6, 0.2),

    "#": (0, 0), "$": (0, 0), "''": (0.4, 0), ",": (4.7, 0), "-LRB-": (0.6, 0), "-RRB-": (0.6, 0),
    ".": (5.7, 0.2), ":": (0.7, 0), "``": (0.5, 0), "AFX": (0, 0), "CC": (3.1, 0.1),
    "DT": (8.1, 0.1), "EX": (0.2, 0), "HYPH": (0.5, 0), "IN": (10, 0.5), "MD": (1.2, 0.1),
    "PDT": (0.1, 0), "POS": (0.4, 0), "PRP": (5.8, 0.2), "PRP$": (1.3, 0), "RBS": (0.1, 0),
    "RP": (0.4, 0), "TO": (1.3, 0), "WDT": (0.5, 0), "WP": (0.4, 0), "WP$": (0, 0), "WRB": (0.5, 0),
}  # fmt: skip
_STANDARDS = {
    name: Standard(table is _OPEN, *shares)
    for table in (_OPEN, _CLOSED)
    for name, shares in table.items()
}


def standard_for(label: str, mark: bool | None) -> Standard | None:
    """A label that is marked against its standard's meaning does not have that meaning."""
    standard = _STANDARDS.get(label.upper())
    return standard if standard and mark in (None, standard.is_open) else None
