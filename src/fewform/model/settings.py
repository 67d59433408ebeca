"""What all models share: settings in the constructor, in scikit-learn's manner."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self, get_args

from fewform.errors import InputError
from fewform.formats.names import UNITS


def setting(
    default: Any, choices: Collection[str] = (), least: float = 0, most: float = float("inf")
) -> Any:
    """A field of a settings class, with the values that it may take."""
    return field(default=default, metadata={"choices": choices, "range": (least, most)})


@dataclass(kw_only=True, eq=False)
class Settings:
    """The settings of every model. The constructor only stores them; `check` tests them."""

    unit: str = setting("sentence", choices=UNITS)
    """What one sequence of raw text is."""
    word_characters: str = setting("")
    """Characters that raw text keeps inside words, such as an apostrophe or a hyphen."""
    seed: int = setting(0)
    workers: int | None = setting(None, least=1, most=1024)
    """Threads to use; by default one for each core. It never changes a result."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            self._types_of(name)
            setattr(self, name, value)
        return self

    def set_from_text(self, name: str, text: str) -> None:
        """Sets a value as it is typed on a command line."""
        kind = self._types_of(name)[0]
        truths = {"true": True, "on": True, "yes": True, "1": True}
        truths |= {"false": False, "off": False, "no": False, "0": False}
        try:
            setattr(self, name, truths[text.lower()] if kind is bool else kind(text))
        except (KeyError, ValueError):
            raise InputError(f"{name} must be {_DESCRIBED[kind]}, not {text!r}.") from None

    def check(self) -> None:
        for entry in fields(self):
            value, kinds = getattr(self, entry.name), self._types_of(entry.name)
            choices, (least, most) = entry.metadata["choices"], entry.metadata["range"]
            if not isinstance(value, tuple(_ACCEPTED.get(kind, kind) for kind in kinds)):
                wanted = _DESCRIBED[kinds[0]]
            elif choices and value not in choices:
                wanted = "one of " + ", ".join(choices)
            elif isinstance(value, Real) and not least <= float(value) <= most:
                wanted = f"from {least} to {most}" if most < float("inf") else f"at least {least}"
            else:
                continue
            raise InputError(f"{entry.name} must be {wanted}, not {value!r}.")

    def stored_settings(self) -> dict[str, Any]:
        """The settings as plain values, without the one that belongs to the machine."""
        return {
            name: None if value is None else self._types_of(name)[0](value)
            for name, value in self.get_params().items()
            if name != "workers"
        }

    def _types_of(self, name: str) -> tuple[Any, ...]:
        types = {entry.name: entry.type for entry in fields(self)}
        if name not in types:
            raise InputError(f"no setting {name!r}. The settings are {', '.join(types)}.")
        return get_args(types[name]) or (types[name],)


_ACCEPTED = {int: Integral, float: Real}
_DESCRIBED = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}
