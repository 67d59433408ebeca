"""Repeatable options that are followed by several files, as in `--labeled *.eaf`.

The shell leaves no trace of a wildcard, and TEXT or MODEL may follow an option too. So what the
files are decides whose they are.
"""

import glob
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import click

from fewform.cli.files import Encodings
from fewform.errors import InputError
from fewform.formats.folders import files_in
from fewform.formats.names import DOCUMENT_FORMATS, TABLE_FORMATS, extension_of, format_of
from fewform.runtime.shell import files_matching, with_home

TOOK_LABELLED = "fewform.took_labelled"
"""In the context's `meta`: whether one --labeled took several files."""
_TAKING_FOLDERS = {"files", "text", "extra_text", "words", "trees", "labeled"}


@dataclass(eq=False)
class _Group:
    """An option as it was typed, and the bare arguments between it and the next option."""

    option: click.Option | None
    typed: list[str]
    value: str = ""
    following: list[str] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)

    @property
    def name(self) -> str | None:
        return self.option.name if self.option else None

    @property
    def takes_files(self) -> bool:
        return bool(self.option and isinstance(self.option.type, click.Path))

    def expand(self) -> None:
        """Does for the names of files what the shell has left undone."""
        self.following = [path for word in self.following for path in files_matching(word)]
        if self.value and (self.takes_files or self.name == "output"):
            value, *more = (
                files_matching(self.value) if self.takes_files else [with_home(self.value)]
            )
            self.typed[-1] = self.typed[-1].removesuffix(self.value) + value
            self.value, self.following = value, more + self.following

    def take(self, paths: list[str]) -> None:
        self.taken = paths
        self.following = [path for path in self.following if path not in paths]


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        groups = [*self._groups(args[:end]), _Group(None, args[end : end + 1], "", args[end + 1 :])]
        for group in groups:
            group.expand()
        _refuse_repeats(groups)
        repeatable = [g for g in groups if g.option and g.option.multiple and g.takes_files]
        elsewhere = [path for g in groups if g not in repeatable for path in g.following]
        arguments = [one for one in self.params if isinstance(one, click.Argument)]
        has_text = any(argument.nargs < 0 for argument in arguments)
        model = None
        for argument in (one for one in arguments if one.name == "model_path"):
            bare = [path for group in groups for path in group.following]
            others = elsewhere + bare if argument.required else elsewhere
            model = next(filter(is_model, bare), next(iter(others), None))
        for group in repeatable:
            free = [path for path in group.following if path != model]
            if group.name == "also":
                group.take(list(filter(is_model, free)))
            elif not has_text:
                group.take(free)
            elif group.name == "labeled":
                group.take(_labelled(group, groups, elsewhere, self.name == "segmenter"))
                ctx.meta[TOOK_LABELLED] = ctx.meta.get(TOOK_LABELLED) or bool(group.taken)
            else:
                group.take(_more_text(group, elsewhere))
        rest = super().parse_args(ctx, [word for group in groups for word in _spelt_out(group)])
        for one in self.params:
            if one.name in _TAKING_FOLDERS and isinstance(one.type, click.Path):
                paths = ctx.params.get(one.name) or ()
                ctx.params[one.name] = tuple(file for path in paths for file in files_in(path))
        return rest

    def _groups(self, args: list[str]) -> list[_Group]:
        options = {n: one for one in self.params if isinstance(one, click.Option) for n in one.opts}
        groups, words = [_Group(None, [])], iter(args)
        for word in words:
            if word == "-" or not word.startswith("-"):
                groups[-1].following.append(word)
                continue
            name, equals, value = word.partition("=")
            # Short options may be run together, as in -qo.
            last = f"-{word[-1]}" if f"-{word[1:-1]}" in options else ""
            groups.append(group := _Group(options.get(name) or options.get(last), [word], value))
            if group.option and not group.option.is_flag and not equals:
                group.typed += islice(words, 1)
                group.value = group.typed[-1]
        return groups


def _spelt_out(group: _Group) -> list[str]:
    repeats = [f"{group.option.opts[0]}={path}" for path in group.taken] if group.option else []
    return [*group.typed, *repeats, *group.following]


def _refuse_repeats(groups: list[_Group]) -> None:
    """Click would keep only the last file."""
    seen: dict[str | None, str] = {}
    for group in groups:
        is_single = group.option and group.takes_files and not group.option.multiple
        if is_single and seen.setdefault(group.name, group.value) != group.value:
            raise click.UsageError(f"{group.typed[0].partition('=')[0]} takes one file only.")


def _more_text(group: _Group, elsewhere: list[str]) -> list[str]:
    """The files that are like the option's own, if others are left for TEXT."""
    alike = _alike(group)
    if elsewhere or alike != group.following:
        return alike
    if alike[1:] and _fits_a_wildcard([group.value, *alike]):
        raise _unclear(group, alike[0])
    return []


def _labelled(
    group: _Group, groups: list[_Group], elsewhere: list[str], as_morphs: bool
) -> list[str]:
    """The files that are like the option's own and hold labels, or that are already TEXT."""
    alike, taken, unsure = _alike(group), [], []
    for path in group.following:
        if path in elsewhere or (path in alike and format_of(path) in DOCUMENT_FORMATS):
            taken.append(path)
        elif _holds_labels(path, groups, as_morphs) or _is_table_like(path, group.value):
            if path in alike:
                taken.append(path)
                unsure.append(path)
            else:
                _warn(f"{path} is read as text only. To learn its labels, put --labeled before it.")
    if unsure:
        has_other_text = elsewhere or taken != group.following
        if not has_other_text and not _fits_a_wildcard([group.value, *taken]):
            raise _unclear(group, unsure[0])
        more = f" and {len(unsure) - 1:,} more" if unsure[1:] else ""
        _warn(
            f"--labeled also takes {unsure[0]}{more}. "
            "Put a file that is meant as text only before the options."
        )
    return taken


def _alike(group: _Group) -> list[str]:
    wanted = extension_of(group.value)
    return [path for path in group.following if path != "-" and extension_of(path) == wanted]


def _fits_a_wildcard(paths: list[str]) -> bool:
    """Whether these are all the files that begin and end as they do, in a shell's order."""

    def letters(path: str) -> list[str]:
        return list(filter(str.isalnum, path.casefold()))

    if not any(paths == sorted(paths, key=order) for order in (str, str.casefold, letters)):
        return False
    names = [Path(path).name for path in paths]
    start = os.path.commonprefix(names)  # noqa: RUF071 (of characters, not of folders)
    end = os.path.commonprefix([name.removeprefix(start)[::-1] for name in names])[::-1]  # noqa: RUF071
    pattern = f"{glob.escape(start)}*{glob.escape(end)}"
    named = set(map(Path, paths))
    folders = {path.parent for path in named}
    return named == {found for folder in folders for found in folder.glob(pattern)}


def _holds_labels(path: str, groups: list[_Group], as_morphs: bool) -> bool:
    from fewform.formats.morphs import segmented
    from fewform.formats.reading import TextFile

    if path == "-" or not os.path.isfile(path):  # noqa: PTH113 (a pipe can be read only once)
        return False
    encodings = Encodings.parse(group.value for group in groups if group.name == "encoding")
    format = next((group.value.lower() for group in groups if group.name == "input_format"), None)
    as_evidence = TextFile(path, encoding=encodings.of(path, is_text=False))
    for file in {as_evidence, TextFile(path, format, encoding=encodings.of(path, is_text=True))}:
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            if as_morphs and any(segmented(file)):
                return True
            for sentence in () if as_morphs else file.with_labels().sentences():
                labels = "".join(sentence.labels or ())
                if sentence.fields or labels:
                    return " " not in labels  # Else it is a table of text.
    return False


def _is_table_like(path: str, labelled: str) -> bool:
    """A table with the header of a labelled one has its fields too."""
    from fewform.formats.reading import TextFile

    with suppress(InputError):
        own, other = TextFile(path), TextFile(labelled)
        if own.known_format == other.known_format in TABLE_FORMATS:
            return bool(own.top) and own.top[:1] == other.top[:1]
    return False


def is_model(path: str) -> bool:
    """A safetensors file begins with its header's length in eight bytes, and then JSON."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as stream:
                return stream.read(9)[4:] == b"\0\0\0\0{"
    return False


def _unclear(group: _Group, path: str) -> click.UsageError:
    option = group.typed[0].partition("=")[0]
    return click.UsageError(
        f"{path} could be TEXT or another file for {option}. "
        f"Put TEXT before the options, or {option} before each of its files."
    )


def _warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)
