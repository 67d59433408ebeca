"""Options that several commands share, and what they turn into."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from fewform.errors import InputError, warn
from fewform.formats.names import INPUT_FORMATS, TAG_COLUMNS, UNITS

F = TypeVar("F", bound=Callable[..., Any])

_SECONDS_TO_CONNECT = 10

# Files are checked where they are read, so that a missing one is bad input and not a wrong call.
FILE = click.Path(allow_dash=True, readable=False)


def choice(names: Iterable[str]) -> click.Choice[str]:
    return click.Choice(list(names), case_sensitive=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


file_options = together(
    click.option(
        "--input-format", type=choice(INPUT_FORMATS), help="Overrides what the extension says."
    ),
    click.option(
        "--encoding",
        multiple=True,
        metavar="[FILE=]NAME",
        help="Of the text, or of one FILE. All else is UTF-8. Repeatable.",
    ),
    click.option(
        "--tag-column",
        type=choice(TAG_COLUMNS),
        default="upos",
        show_default=True,
        help="The column of CoNLL-U that holds labels.",
    ),
)

text_options = together(
    click.option(
        "--tokenized", is_flag=True, help="A sequence a line, with spaces between tokens."
    ),
    click.option("--unit", type=choice(UNITS), help="What one sequence of raw text is."),
    click.option(
        "--word-characters", metavar="CHARS", help='Keep these inside words, as in "\'-".'
    ),
    click.option(
        "--column",
        "--tier",
        "columns",
        multiple=True,
        metavar="NAME",
        help="The field, tier or marker that holds the text. Repeatable.",
    ),
    click.option("--morph-tier", metavar="NAME", help="The tier or marker that holds morphs."),
    click.option("--tag-tier", metavar="NAME", help="The tier or marker that holds tags."),
    file_options,
)

common_options = together(
    click.option(
        "--seed",
        type=click.IntRange(0),
        metavar="N",
        help="Seeds training. Nothing else is random.",
    ),
    click.option(
        "--workers",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Cores to use; by default all.",
    ),
    click.option("-q", "--quiet", is_flag=True, help="Show no progress; warnings still show."),
)


cluster_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run what splits on this Dask cluster."
)


def model_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given. The others stay as the model has them."""
    names = "method", "unit", "word_characters", "seed", "workers"
    return {name: options[name] for name in names if options.get(name) is not None}


def loaded(path: str, options: Mapping[str, Any], kind: type | None = None) -> Any:
    """The model, with the settings that were given. It keeps the seed of its training."""
    from fewform.loading import load
    from fewform.runtime.jit import start_without_blas

    start_without_blas()
    model: Any = load(path, kind) if kind else load(path)
    return model.set_params(**model_settings({**options, "seed": None}))


@contextmanager
def executor(options: Mapping[str, Any]) -> Iterator[Any]:
    """A client of the Dask scheduler that was named, or None."""
    if not (address := options.get("scheduler")):
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install fewform with the extra dask.") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise InputError("no Dask scheduler answers there. Check the address.", address) from None
    with client:
        if not client.nthreads():
            warn("has no workers yet. Waiting for one.", address)
        yield client


def check_output(output: str, inputs: Iterable[str | None]) -> None:
    """Refuses, before any work, an output that cannot be written or would replace an input."""
    target = Path(output)
    if os.path.isdir(target) or not os.path.isdir(target.parent):  # noqa: PTH112 (these never raise)
        raise InputError("cannot be written. Name a file in a folder that exists.", output)
    if not os.path.isfile(target):  # noqa: PTH113
        return
    for path in filter(None, inputs):
        try:
            status = os.fstat(0) if path == "-" else Path(path).stat()
        except OSError:
            continue
        if os.path.samestat(status, target.stat()):
            raise InputError("is also an input, which would be lost. Give it another name.", output)
