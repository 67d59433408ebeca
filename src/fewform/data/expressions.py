"""A user's regular expression, which is compiled and matched in bounded time."""

from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic, thread_time
from typing import TypeVar

import regex

from fewform.data.sentence import batches
from fewform.errors import InputError, quoted

T = TypeVar("T")

VALUE_GROUP = "value"

# Compiling writes out counted repeats, at some 300 bytes a part, and no timeout stops it.
_PARTS_ADDED_BY_REPEATS = 100_000
# Times are of the processor, so that a busy machine changes nothing.
# Some hundred times what an ordinary expression takes.
_SECONDS_A_CHARACTER = 1e-5
# An expression of this length gets twice that, since each of its alternatives must be tried.
_LONG_EXPRESSION = 500
# How far an expression may fall behind that pace: enough for a garbage collection or an odd record.
_SECONDS_OF_GRACE = 2.0
# Reading the processor's clock takes as long as searching a short record.
_CHARACTERS_TIMED_AT_ONCE = 20_000
_CHARACTERS_NAMED = 100

_LITERAL = r"\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*+\]?"
_COMMENT = r"\(\?#(?:\\.|[^)])*+\)?"
_VERBOSE_FLAG = regex.compile(r"\(\?[\w--x]*+x", regex.V1)
_VERBOSE_LAYOUT = regex.compile(rf"({_LITERAL}|{_COMMENT})|\s+|#[^\n]*", regex.S)
_PART = regex.compile(
    rf"(?P<inert>{_COMMENT}|\(\?[\w-]*+\))|{_LITERAL}"
    r"|(?:(?P<plus>\+)|\{(?P<least>[0-9]++)(?:,[0-9]*+)?\})[?+]?|.",
    regex.S,
)


class Expression:
    """It keeps count of its time from call to call, so many slow records stop it as one does."""

    def __init__(self, text: str, source: object = None, line: int = 0) -> None:
        self._name = f"the expression {quoted(text, _CHARACTERS_NAMED)}"
        self._pace = _SECONDS_A_CHARACTER * (1 + len(text) / _LONG_EXPRESSION)
        self._behind = 0.0
        try:
            _check_size(text)
            self._compiled = regex.compile(text)
        except (RecursionError, OverflowError):
            message = f"{self._name} is too large. Repeat or nest its parts less."
            raise InputError(message, source, line) from None
        except (regex.error, ValueError) as error:
            raise InputError(f"{self._name} is not valid: {error}.", source, line) from None
        if self.matches(""):
            message = f"{self._name} matches the empty string. Make it need a character."
            raise InputError(message, source, line)
        self._group = self._compiled.groupindex.get(VALUE_GROUP, 0)

    def matches(self, word: str) -> bool:
        return self._paced(len(word) + 1, partial(self._is_whole_of, word))

    def spans_in(self, texts: Sequence[str]) -> list[tuple[int, int, int]]:
        spans, first = [], 0
        for batch in batches(texts, _CHARACTERS_TIMED_AT_ONCE):
            size = sum(map(len, batch)) + len(batch)
            spans += self._paced(size, partial(self._spans_in, batch, first))
            first += len(batch)
        return spans

    def _is_whole_of(self, word: str, timeout: float) -> bool:
        return self._compiled.fullmatch(word, concurrent=False, timeout=timeout) is not None

    def _spans_in(self, texts: list[str], first: int, timeout: float) -> list[tuple[int, int, int]]:
        find, group, deadline = self._compiled.finditer, self._group, monotonic() + timeout
        spans = []
        for number, text in enumerate(texts, first):
            if (left := deadline - monotonic()) <= 0:
                raise TimeoutError
            for match in find(text, concurrent=False, timeout=left):
                start, end = match.span(group)
                if start < end:
                    spans.append((number, start, end))
        return spans

    def _paced(self, characters: int, work: Callable[[float], T]) -> T:
        earned, began = characters * self._pace, thread_time()
        try:
            result = _within(earned + max(_SECONDS_OF_GRACE - self._behind, 0), work)
            self._behind = max(self._behind + thread_time() - began - earned, 0)
            if self._behind <= _SECONDS_OF_GRACE:
                return result
        except (TimeoutError, MemoryError):
            pass
        self._behind = 0
        raise InputError(
            f"{self._name} takes too long on this text. Write it so that a text can match in one "
            "way only: no repeat inside a repeat, as in (a+)+, and no .* at its start."
        )


def _check_size(text: str) -> None:
    """A repeat adds a copy of what it repeats for each time that it must match."""
    if _VERBOSE_FLAG.search(text):
        text = _VERBOSE_LAYOUT.sub(r"\1", text)
    size, latest, sizes_at_brackets = 0, 0, []
    for part in _PART.finditer(text):
        if part["plus"] or part["least"]:
            size += latest * int(part["least"] or 1)
        elif part[0] == "(":
            sizes_at_brackets.append(size)
        elif part[0] == ")" and sizes_at_brackets:
            size += 1
            latest = size - sizes_at_brackets.pop()
        elif not part["inert"]:
            size, latest = size + 1, 1
        if size > len(text) + _PARTS_ADDED_BY_REPEATS:
            raise OverflowError


def _within(seconds: float, work: Callable[[float], T]) -> T:
    """Calls `work(timeout)`, whose timeout also runs while the thread waits for a processor.

    So it is called again with a longer one, until it ends or has really had most of its time.
    """
    timeout = seconds
    while True:
        began = thread_time()
        try:
            return work(timeout)
        except TimeoutError:
            if thread_time() - began > seconds / 2:
                raise
            timeout *= 3
