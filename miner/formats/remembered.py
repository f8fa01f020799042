"""A store reads its input one way: a file departs from its first load only on its own evidence."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from miner.errors import InputError
from miner.formats import lines
from miner.formats.parser import separated_by
from miner.formats.table import shapes
from miner.formats.table.shapes import Header

if TYPE_CHECKING:
    from miner.formats.context import Context

#: Fewer lines than this may lack a separator by chance.
LINES_TO_TRUST = 100


class Remembered:
    """The states of the parsers that read the store's loads, oldest first."""

    def __init__(self, context: Context) -> None:
        self._skips = context.inputs.skip_bad_rows
        forms = (load.form for load in context.loads if not load.unloaded)
        self._forms: list[dict[str, Any]] = [
            form for form in forms if form and (form.get("format") or form.get("columns"))
        ]
        self.is_lines = bool(self._forms) and self._forms[0].get("format") == "lines"

    @property
    def separator(self) -> str | None:
        """The first that basket lines showed."""
        found = (form["separator"] for form in self._forms if form.get("format") == "lines")
        return next(filter(None, found), None)

    def has_had(self, names: list[str]) -> bool:
        """Whether this row was the header of a table whose columns are named by number."""
        return any(form.get("header") == names for form in self._forms)

    def separator_of(self, body: bytes, name: str) -> str | None:
        """Of basket lines."""
        own, usual = lines.find_separator(body, name), self.separator
        if own is None or usual is None or own == usual:
            return own or usual
        sample = lines.sample(body)
        is_short = len(sample) < LINES_TO_TRUST
        marked = [line for line in sample if lines.departs(line, usual, own)]
        others = sum(usual in line for line in sample if not lines.departs(line, usual, own))
        if own == " ":  # `whole milk` is one item
            numbers = not re.search(r"[^\d\s]", "".join(marked))
            is_evident = numbers or not (is_short or lines.are_names(sample))
            return own if is_evident and not others else usual
        if len(marked) > others:
            if usual == " " or not is_short or any(re.search(rf"[{own}]\S", m) for m in marked):
                return own
        elif usual != " ":
            return usual
        if self._skips:
            return usual
        raise InputError(
            f"{name} may be {separated_by(own)}, but this store's basket lines are "
            f"{separated_by(usual)}; say which with --separator"
        )

    def header_of(self, text: str, marks: str) -> Header | None:
        """The text's header, if an earlier table had it or nearly so."""
        tables = {
            (form["shape"], *form["columns"]): form for form in self._forms if form.get("columns")
        }
        for mark in marks if tables else ():
            for header in shapes.first_rows(text, mark):
                if form := shapes.same_table(header.names, tables.values()):
                    return header if shapes.fits(header, form["shape"]) else None
                if len(header.names) > 1:  # so it is no title
                    break
        return None

    def check_lines(self, text: str, name: str, separator: str | None) -> None:
        """In a store of tables, only rows of different lengths are evidently basket lines."""
        if self._forms and not self.is_lines and not shapes.is_ragged(text, separator or " "):
            kind = "JSON Lines" if self._forms[0].get("format") == "jsonl" else "tables"
            raise InputError(
                f"this store reads {kind}, and {name} does not begin like those; check the file, "
                "or name its shape, such as --format lines if each line is a basket"
            )
