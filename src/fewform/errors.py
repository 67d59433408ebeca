"""The one exception and the one warning that fewform raises on purpose."""

import warnings


def _located(message: str, source: object, line: int) -> str:
    if not source:
        return message
    return f"{source}, line {line}: {message}" if line else f"{source}: {message}"


class InputError(ValueError):
    """A file, text or setting that cannot be used. The message gives place, cause and remedy."""

    def __init__(self, message: str, source: object = None, line: int = 0) -> None:
        super().__init__(_located(message, source, line))


class InputWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""


def warn(message: str, source: object = None, line: int = 0) -> None:
    warnings.warn(_located(message, source, line), InputWarning, stacklevel=3)


def quoted(text: str, limit: int = 40) -> str:
    """A user's text as it may stand in a message: short, with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
