"""From the two directions' posteriors to one set of links."""

from itertools import product

from fewform.data.arrays import Flags, Floats
from fewform.data.links import Link, Links

# The mean posterior that makes a link. It is under a half, since each direction gives a word one
# link at most, and so halves those of a word that has two.
_LEAST_MEAN = 0.45
# The product of posteriors that makes a sure link. Tags gain more from few errors than many links.
_SURE = 0.7


def symmetrised(candidates: Links, posteriors: Floats, method: str) -> Links:
    if method == "posterior":
        return candidates.only(posteriors.sum(axis=1) > 2 * _LEAST_MEAN)
    if method == "sure":
        return candidates.only(posteriors.prod(axis=1) > _SURE)
    # A word's posteriors sum to at most 1, so each word has one link at most in its direction.
    forward, reverse = (posteriors > 0.5).T
    simple: dict[str, Flags] = {
        "forward": forward,
        "reverse": reverse,
        "intersection": forward & reverse,
        "union": forward | reverse,
    }
    if method in simple:
        return candidates.only(simple[method])
    pairs = int(candidates.pairs.max(initial=-1)) + 1
    lines = zip(
        candidates.only(forward).lines(pairs), candidates.only(reverse).lines(pairs), strict=True
    )
    return Links.of([grown(*directions, method) for directions in lines])


def grown(forward: list[Link], reverse: list[Link], method: str) -> set[Link]:
    """The intersection, grown by neighbours from the union that link a word with no link yet.

    "final" then adds any that does so, and "final-and" those of which neither word has a link.
    """
    links = set(forward) & set(reverse)
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int, free_words: int) -> bool:
        if (i not in sources) + (j not in targets) < free_words:
            return False
        links.add((i, j))
        sources.add(i)
        targets.add(j)
        return True

    others, has_grown = sorted({*forward, *reverse} - links), True
    while has_grown:
        has_grown = False
        for i, j in others:
            if not links.isdisjoint(product((i - 1, i, i + 1), (j - 1, j, j + 1))):
                has_grown |= add(i, j, 1)
    for i, j in [*forward, *reverse] if "final" in method else ():
        add(i, j, 2 if method.endswith("and") else 1)
    return links
