"""Which words end in a full stop. They seldom lack it, and what follows them starts no sentence."""

from collections import Counter, defaultdict
from dataclasses import replace
from math import lgamma, log
from operator import truediv

import regex

from fewform.data.forms import folded
from fewform.text.orthography import LOWER, NUMBER, Orthography

_STOPPED = regex.compile(
    r"\.(?<=(?<![\w.@/'’])(?P<word>\w{1,12})\.)(?![.\w])"
    r"(?=(?P<line_end>\r?\n)?\s*+[\"'\p{Pi}\p{Ps}]*+(?P<following>\w+|\S))"
)
# The shares of what follows an abbreviation, and a first guess of those after a sentence.
_AFTER_ABBREVIATIONS = {"small": 0.3, "digit": 0.15, "sign": 0.15, "starter": 0.04, "name": 0.36}
_AFTER_SENTENCES = {"small": 0.01, "digit": 0.03, "sign": 0.002, "starter": 0.55, "name": 0.408}
_GUESS_WEIGHT = 20
# In a script without capitals only these tell anything, and the other words are all alike.
_TELLING = "digit", "sign"
# Each letter takes this from a word's log odds, up to so many letters.
_BY_LETTER, _LONGEST = 1.1, 7
# Words of this length are nearly all plain, and show what follows a sentence.
PLAIN_FROM = 5
# Beta priors on the share of a word's uses that have a stop.
_ABBREVIATED, _PLAIN = (4.0, 0.3), (0.3, 3.0)
# An abbreviation ends a line only by chance, but a sentence may always.
_AT_LINE_ENDS = 0.06
# Sentences often begin in lower case if this share do.
_SMALL_STARTS = 0.04
# In nats: what numbers before a stop must show in order to be ordinals.
_ORDINAL_LEAD = 1.0
# Fewer are no habit.
_FEWEST_ORDINALS = 4


def with_stops_learnt(found: Orthography, text: str, plain: Counter[str]) -> Orthography:
    """`found` has its starters, and `plain` counts each folded word without a stop."""
    after, line_ends = defaultdict[str, Counter[str]](Counter), Counter[str]()
    after_numbers, after_words = Counter[str](), Counter[str]()
    for (word, line_end, following), count in Counter(_STOPPED.findall(text)).items():
        key = NUMBER if word.isdigit() and len(word) < 3 else folded(word)
        after[key][_kind(following, found)] += count
        (after_numbers if key == NUMBER else after_words)[following] += count
        line_ends[key] += count * bool(line_end)
    usual, usual_ends = Counter[str](), 0
    for word, kinds in after.items():
        if len(word) >= PLAIN_FROM or plain[word] > kinds.total():
            usual.update(kinds)
            usual_ends += line_ends[word]
    total = usual.total() + _GUESS_WEIGHT
    shares = {k: (usual[k] + _GUESS_WEIGHT * p) / total for k, p in _AFTER_SENTENCES.items()}
    lifts = {k: log(p / shares[k]) for k, p in _AFTER_ABBREVIATIONS.items()} | {"": 0.0}
    others = (1 - sum(own[k] for k in _TELLING) for own in (_AFTER_ABBREVIATIONS, shares))
    caseless = dict.fromkeys(lifts, log(truediv(*others))) | {k: lifts[k] for k in _TELLING}
    ending = max(usual_ends / total, _AT_LINE_ENDS)
    by_end, by_middle = log(_AT_LINE_ENDS / ending), log((1 - _AT_LINE_ENDS) / (1 - ending))

    def log_odds(word: str, kinds: Counter[str]) -> float:
        counts, has_case = (kinds.total(), plain[word]), LOWER.match(word)
        by_stops = _log_chance(_ABBREVIATED, *counts) - _log_chance(_PLAIN, *counts)
        # With no capitals to tell, it may as well be a verb that always ends its sentence.
        if not (has_case and found.starters):
            by_stops = min(by_stops, 0)
        by_following = sum(n * (lifts if has_case else caseless)[k] for k, n in kinds.items())
        by_lines = line_ends[word] * by_end + (kinds.total() - line_ends[word]) * by_middle
        return by_stops + by_following + by_lines - _BY_LETTER * min(len(word), _LONGEST)

    numbers = after.pop(NUMBER, Counter())
    del numbers["digit"], numbers[""]
    lead = sum(count * lifts[kind] for kind, count in numbers.items())
    # As with months, words that keep following a number and its stop, but begin no other sentence.
    bound = sum(n for word, n in after_numbers.items() if n > 1 and word not in after_words)
    is_bound = bound > max(after_numbers.total() / 2, _FEWEST_ORDINALS)
    return replace(
        found,
        abbreviations=frozenset(
            word
            for word, kinds in after.items()
            if word.isalpha() and kinds.total() > plain[word] and log_odds(word, kinds) > 0
        ),
        has_ordinals=is_bound
        or (numbers.total() - numbers["starter"] > 1 and lead > _ORDINAL_LEAD),
        starts_small=shares["small"] > _SMALL_STARTS,
    )


def _kind(word: str, orthography: Orthography) -> str:
    """Of what follows a stop. Empty if it tells nothing."""
    if word in orthography.starters:
        return "starter"
    if word[0].isalpha():
        return "small" if LOWER.match(word) else "name" if word[0].isupper() else ""
    return "digit" if word[0].isdigit() else "sign" if word in ",;:" else ""


def _log_chance(prior: tuple[float, float], stopped: int, plain: int) -> float:
    """Of these uses in one order, under a beta prior."""
    a, b = prior
    before = lgamma(a) + lgamma(b) - lgamma(a + b)
    return lgamma(a + stopped) + lgamma(b + plain) - lgamma(a + b + stopped + plain) - before
