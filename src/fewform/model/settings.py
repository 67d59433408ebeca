"""What all models share: settings in the constructor, in scikit-learn's manner."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self, get_args

from fewform.errors import InputError, warn
from fewform.formats.names import UNITS


def setting(
    default: Any,
    choices: Collection[str] = (),
    least: float = 0,
    most: float = float("inf"),
    **only: Collection[Any],
) -> Any:
    """A field of a settings class, with the values that it may take.

    `only` has the values of other settings with which it has an effect, as in `method=["mrf"]`.
    """
    metadata = {"choices": choices, "range": (least, most), "only": only}
    return field(default=default, metadata=metadata)


@dataclass(kw_only=True, eq=False, repr=False)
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

    def usable(self) -> dict[str, Any]:
        """The settings that have an effect, given the method and the others."""
        return {name: value for name, value in self.get_params().items() if not self._needs(name)}

    def without_unused(self) -> Self:
        """Puts back the default of each setting that has no effect."""
        unused = [entry for entry in fields(self) if self._needs(entry.name)]
        return self.set_params(**{entry.name: entry.default for entry in unused})

    def why_unused(self, name: str) -> str | None:
        if needs := self._needs(name):
            return f"{name} needs {needs}. The settings that apply are {', '.join(self.usable())}."
        return None

    def _needs(self, name: str) -> str:
        """What would give a setting an effect, or nothing if it has one."""
        for other, values in self.__dataclass_fields__[name].metadata["only"].items():
            if getattr(self, other) not in values:
                return f"{other}=" + " or ".join(str(value).lower() for value in values)
        return ""

    def check(self) -> None:
        for entry in fields(self):
            value, kinds = getattr(self, entry.name), self._types_of(entry.name)
            # A grid of settings is often a NumPy array.
            value = value.item() if getattr(value, "shape", None) == () else value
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

    def check_for_training(self) -> None:
        """An unused setting is no error: scikit-learn's searches try each with every method."""
        self.check()
        for entry in fields(self):
            if getattr(self, entry.name) != entry.default and (why := self.why_unused(entry.name)):
                warn(why)

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in self.usable().items())
        return f"{type(self).__name__}({listed})"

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
            raise InputError(f"no setting {name!r}. The settings are {', '.join(self.usable())}.")
        return get_args(types[name]) or (types[name],)


_ACCEPTED = {int: Integral, float: Real}
_DESCRIBED = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}
