"""Prints rows. Data goes to stdout, notes to stderr."""

import json as jsonlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from miner.commands.groups import Group, option
from miner.commands.terminal import printable, say

if TYPE_CHECKING:
    from miner.rows import Rows


@dataclass
class Output(Group):
    json: Annotated[bool, option("Print one JSON array of objects.", None, "--json")] = False

    def show(self, rows: "Rows") -> None:
        if self.json:
            print(jsonlib.dumps(list(rows), default=str))
        else:
            for row in rows:
                print(printable("  ".join(map(str, row.values()))))
        for note in rows.notes:
            say(note)
