"""Which child of a constituent is its head."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from fewform.errors import InputError, quoted

Rules = Mapping[str, list[tuple[bool, list[str]]]]
"""For each label, searches to try in turn: whether from the right, and the labels that will do."""

# After Collins (1999), with the labels of later Penn-style treebanks.
_PENN = """
ADJP left JJ JJR JJS ADJP VBN VBG
ADVP right RB RBR RBS ADVP
CONJP right CC RB IN
FRAG left S NP VP PP
INTJ left UH
LST left LS
NAC left NN NNS NNP NNPS NP
NML right NN NNS NNP NNPS NML
NP right NN NNS NNP NNPS NML NX POS PRP
NP left NP
NP right CD JJ ADJP QP
NX right NN NNS NNP NNPS NX
PP left IN TO VBG VBN RP PP
PRN left S SINV NP PP
PRT right RP
QP right CD
RRC left VP NP ADJP PP
S left VP
S left S SBAR ADJP NP
SBAR left S SQ SINV SBAR FRAG
SBARQ left SQ S SINV SBARQ
SINV left VBZ VBD VBP VB MD VP
SQ left VBZ VBD VBP VB MD VP SQ
UCP left NP ADJP NN JJ
VP left TO VBD VBN MD VBZ VB VBG VBP
VP left VP
WHADJP right JJ ADJP
WHADVP right WRB
WHNP right WDT WP WP$ NN NNS WHNP
WHPP left IN TO
"""
_MOSTLY = 0.9
_LEARNT_CHOICES = 12


def parse(lines: Iterable[tuple[int, str]], name: str | None = None) -> Rules:
    """Lines such as `NP right NN NNS`."""
    rules: dict[str, list[tuple[bool, list[str]]]] = {}
    for number, line in lines:
        if line.strip() and not line.lstrip().startswith("# "):
            label, side, *wanted = [*line.split(), ""]
            if side.lower() not in ("left", "right"):
                message = f"expected a rule such as 'NP right NN NNS', found {quoted(line)}."
                raise InputError(message, name, number)
            rules.setdefault(label.removesuffix(":") or label, []).append(
                (side.lower() == "right", wanted)
            )
    return rules


def rules_for(productions: Sequence[tuple[str, list[str]]]) -> Rules:
    """Penn's, if they fit the treebank. Else a head is the child that best predicts its parent."""
    penn = parse(enumerate(_PENN.splitlines()))
    fitting = sum(
        any(set(wanted) & set(children) for _, wanted in penn.get(label, ()))
        for label, children in productions
    )
    if fitting > _MOSTLY * len(productions):
        return penn
    pairs = Counter((label, child) for label, children in productions for child in set(children))
    uses = Counter(child for _, children in productions for child in set(children))
    last = Counter(pair for label, children in productions for pair in [(label, children[-1])])
    rules: dict[str, list[tuple[bool, list[str]]]] = {}
    # How much of the parent has the child, times how much of the child is in this parent.
    for label, child in sorted(pairs, key=lambda pair: (-(pairs[pair] ** 2) / uses[pair[1]], pair)):
        if any(map(str.isalpha, child)) and len(rules.setdefault(label, [])) < _LEARNT_CHOICES:
            rules[label].append((2 * last[label, child] > pairs[label, child], [child]))
    return rules


def head_of(rules: Rules, label: str, children: Sequence[str]) -> int:
    places = range(len(children))
    for from_right, wanted in rules.get(label, ()):
        for place in reversed(places) if from_right else places:
            if children[place] in wanted:
                return place
    from_right = bool(rules.get(label)) and rules[label][0][0]
    ordered = places[::-1] if from_right else places
    return next((place for place in ordered if children[place][0].isalpha()), ordered[0])
