"""Telling the fields of a corrected table from its ids, notes and other input."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from fewform.formats.table import FIELD_SUFFIX

_BOOKKEEPING = re.compile(
    r"id|no\.?|nr|row|line|index|notes?|comments?|remarks?|checked|#\d*|unnamed:_\d+", re.I
)
_SUFFIXED = re.compile(rf"(.+?)(?:{FIELD_SUFFIX})+", re.I)
# A field's column may have some mistyped values, and a note may quote the text now and then.
_LEAST_SHARE_IN_TEXT = 0.5


class Roles(NamedTuple):
    fields: dict[str, str]
    """The label of each column that is a field."""
    doubtful: list[str]
    """Columns that are taken for no field, but have something of one."""


def roles_of(
    header: Sequence[str],
    texts: Sequence[str],
    shares: Mapping[str, float | None],
    labels: Collection[str],
    inputs: Collection[str],
) -> Roles:
    """`shares` has, for each column but `texts`, how many of its filled cells are in the text.

    `labels` are known to be fields, and `inputs` are the columns of the text that was run.
    """
    known = {_key(label): label for label in labels} | {label: label for label in labels}
    label_of = {column: _label(column, header, known) for column in shares}
    columns = _without_twins(label_of, labels)
    renamed = {column for column in columns if _key(label_of[column]) != _key(column)}
    sure = renamed | {column for column in columns if label_of[column] in labels}
    in_text = {column for column in columns if (shares[column] or 0) >= _LEAST_SHARE_IN_TEXT}
    # Labels are mostly written in capitals, which says something only if the header is not.
    capitals = {c for c in columns if c.isupper() and not texts[0].isupper()}

    given = set(map(_key, inputs))
    old = {column for column in columns if _key(column) in given}
    # The text may itself be a table of fields, and then its columns tell nothing.
    if given and (renamed - old or (not sure & old and (sure | in_text) - old)):
        columns = [column for column in columns if column not in old]
        placed = set(columns)
    else:
        after_text = [c for c in columns if header.index(c) > max(map(header.index, texts))]
        named = {c for c in capitals & in_text if not _BOOKKEEPING.fullmatch(_key(c))}
        # The columns may have been moved about.
        if not sure.issubset(after_text) or (named and in_text.isdisjoint(after_text)):
            after_text = columns
        marked = [c for c in after_text if c in sure | named]
        placed = set(after_text[after_text.index(marked[0]) if marked else 0 :])
        placed |= capitals.intersection(after_text)

    roles = Roles({}, [])
    for column in columns:
        follows_a_field = column in capitals and bool(roles.fields)
        is_bookkeeping = _BOOKKEEPING.fullmatch(_key(column)) and not follows_a_field
        is_empty_field = column in capitals and shares[column] is None
        is_field = column in placed and (column in in_text or is_empty_field)
        if column in sure or (is_field and not is_bookkeeping):
            roles.fields[column] = label_of[column]
        elif column in in_text | (capitals & placed) and not _BOOKKEEPING.fullmatch(_key(column)):
            roles.doubtful.append(column)
    return roles


def _without_twins(label_of: Mapping[str, str], labels: Collection[str]) -> list[str]:
    """Of `name` and `NAME_field`, or of `name` and `NAME`, the first is the input's."""

    def rank(column: str) -> tuple[int, bool, bool]:
        return _key(column).count(FIELD_SUFFIX), column in labels, column.isupper()

    best = {_key(label_of[column]): rank(column) for column in sorted(label_of, key=rank)}
    return [column for column, label in label_of.items() if rank(column) == best[_key(label)]]


def _key(name: str) -> str:
    return "_".join(name.split()).casefold()


def _label(column: str, header: Sequence[str], known: Mapping[str, str]) -> str:
    name = "_".join(column.split())
    if _key(name) not in known and (suffixed := _SUFFIXED.fullmatch(name)):
        stem = suffixed[1]
        if _key(stem) in (*known, *map(_key, header)) or stem.isupper() != name.isupper():
            name = stem
    return known.get(name) or known.get(_key(name), name)
