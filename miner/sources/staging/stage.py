"""Whole tables that are given together are read together, and only then delivered.

So a basket may lie anywhere in any of them, every date helps to tell day from month, and a bad row
stops the load before any of it is committed. The loads of a stage finish together; until then each
position says how many baskets the stage has delivered, and the same sources give the same order.
"""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import arrow, parallel, periods
from miner.core.basket_ids import SHARED
from miner.core.batch import BadRow, Batch, Delivery, LoadProgress
from miner.core.sets import Sets
from miner.formats.context import Context
from miner.formats.cursor import Cursor, refusal
from miner.formats.table.spellings import DAY_FIRST
from miner.formats.table.table import Table, remembered_order
from miner.sources.ahead import ReadAhead
from miner.sources.staging.scratch import Scratch

_LARGE = 1_000_000  # items; smaller batches gain nothing by sharing a commit
#: Each with whether it is the last.
Chunks = Iterator[tuple[bytes, bool]]


@dataclass
class Member:
    """One table of a stage."""

    table: Table
    #: Reads the table from its start each time, skipping bad rows.
    #: The last delivery has the position.
    read: Callable[[], Generator[Delivery]]
    #: What the number of a bad row counts.
    unit: str = "line"
    #: All that the last reading found.
    advance: LoadProgress = field(default_factory=lambda: LoadProgress(0, ""))
    #: Whether it can be read later, beside others: it is small, its position is known unread, and
    #: the options leave nothing for it to learn from earlier tables or to tell later ones.
    can_wait: bool = False

    @staticmethod
    def of_text(parser: Any, start: Cursor, chunks: Callable[[int | None], Chunks]) -> Member:
        """`chunks` gives the bytes after `start`, up to an offset once a reading has found one."""
        end: int | None = None

        def read() -> Generator[Delivery]:
            nonlocal end
            cursor = start.copy()
            for chunk, last in chunks(end):
                delivery, _ = cursor.read(
                    parser, cursor.held + chunk, last=last, skip_bad_rows=True
                )
                yield from [delivery] if delivery else []
            end = cursor.offset

        return Member(parser.table, read)


class Stage:
    def __init__(self, context: Context, resumed: dict[str, Any] | None = None) -> None:
        """`resumed` is the `stage` in the position of a load that was interrupted."""
        self._context, self._resumed = context, resumed or {}
        self._replace = self._resumed.get("replace", context.replace)
        self._latest = self._resumed.get("latest", periods.latest_plausible())
        self._skip = context.inputs.skip_bad_rows or bool(resumed)
        self._scratch = self._new_scratch()
        self._members: list[Member] = []
        self._unread: list[Member] = []
        self._labels: dict[str, Counter[str]] = defaultdict(Counter)
        self._cancelled: list[pa.Table] = []

    def _new_scratch(self) -> Scratch:
        return Scratch(replace=self._replace, sessions=bool(self._context.inputs.session_gap))

    def close(self) -> None:
        self._scratch.close()

    def add(self, member: Member) -> LoadProgress:
        """Returns the load's progress, with the position that it will have."""
        clock = member.table.clock
        clock.assumed = clock.assumed or DAY_FIRST  # for now; see `_resolve_dates`
        self._members.append(member)
        self._unread.append(member)
        if not member.can_wait:
            self._read_all()
        return member.advance

    def _read_all(self) -> None:
        """Reads the members that have waited, several at a time, and then any other."""
        unread, self._unread = self._unread, []
        for member in unread:
            member.table.latest = self._latest
        for together, group in groupby(unread, lambda member: member.can_wait and len(unread) > 1):
            members = list(group)
            tasks: Any = (partial(list, member.read()) for member in members if together)
            finished = parallel.in_order(tasks, ahead=2)
            for member in members:
                if together:
                    self._take(member, next(finished))
                else:
                    with closing(ReadAhead(member.read(), threading.Event())) as deliveries:
                        self._take(member, deliveries)
                if self._context.stopping:
                    return

    def _take(self, member: Member, deliveries: Iterable[Delivery]) -> None:
        rows, dropped, bad_rows = 0, Counter[str](), list[BadRow]()
        for delivery in deliveries:
            (advance,) = delivery.advances
            if advance.bad_rows and not self._skip and not member.table.clock.doubtful:
                raise refusal(advance.source, advance.bad_rows[0], member.unit)
            self._scratch.add(delivery.batch, advance.load)
            if (keys := delivery.batch.cancelled) is not None:
                loads = arrow.array(np.full(len(keys), advance.load))
                self._cancelled.append(keys.append_column("load", loads))
            for name, label in delivery.batch.labels.items():
                self._labels[name][label] += 1
            rows, dropped = rows + advance.rows, dropped + advance.dropped
            bad_rows += advance.bad_rows
            member.advance = replace(advance, rows=rows, dropped=dropped, bad_rows=bad_rows)
            if self._context.stopping:
                return

    def _read_again(self) -> None:
        self._scratch.close()
        self._scratch = self._new_scratch()
        self._labels.clear()
        self._cancelled.clear()
        self._unread = list(self._members)
        self._read_all()

    def _resolve_dates(self) -> None:
        """Dates that could be either way are read as their table shows, or else as all others."""
        clocks = [member.table.clock for member in self._members]
        common = remembered_order(self._context, [clock.order for clock in clocks])
        misread = False
        for member, clock in zip(self._members, clocks, strict=True):
            if clock.doubtful:
                clock.order = clock.order or common
                if clock.order is None:
                    raise clock.ambiguous()
                misread |= clock.order != clock.assumed or bool(member.advance.bad_rows)
                clock.doubtful = None
        if misread:
            self._read_again()

    def _check_keys(self) -> None:
        advances = {member.advance.load: member.advance for member in self._members}
        sources = {load: advance.source for load, advance in advances.items()}
        for load, shared in self._scratch.merge(sources).items():
            advances[load].dropped[SHARED] += shared

    def deliveries(self) -> Iterator[Delivery]:
        """Progress counts from the first basket: all rows have been read by then."""
        for step in (self._read_all, self._resolve_dates, self._check_keys):
            if self._context.stopping:
                return  # some rows may be unread
            step()
        arrow.release_memory()
        labels = {name: votes.most_common(1)[0][0] for name, votes in self._labels.items()}
        done, before = 0, self._resumed.get("delivered", 0)
        batches, days = self._scratch.batches(), self._scratch.days
        if self._cancelled:  # last, when every basket that stands is known
            cancelled = pa.concat_tables(self._cancelled, promote_options="permissive")
            batches = chain(batches, [Batch(Sets.of(), cancelled=cancelled)])
        batch: Batch | None = next(batches, Batch(Sets.of()))
        while batch is not None:
            following, start, done = next(batches, None), done, done + len(batch)
            if done > before or following is None:
                shown = (
                    {name: labels[name] for name in labels.keys() & batch.names} if labels else {}
                )
                batch = replace(batch.slice(max(before - start, 0), len(batch)), labels=shown)
                advances = self._advances(
                    done, first=not start and not before, last=following is None
                )
                share = 1.0 if following is None else done / self._scratch.parts
                continued = bool(following) and len(batch.baskets.flat) >= _LARGE
                continued &= not self._context.inputs.session_gap
                yield Delivery(batch, advances, self._replace, None, share, continued, days)
            batch = following

    def _advances(self, delivered: int, *, first: bool, last: bool) -> list[LoadProgress]:
        """Rows are accounted for with the first baskets."""
        stage = {
            "first": self._members[0].advance.load,
            "delivered": delivered,
            "latest": self._latest,
            "replace": self._replace,
        }
        advances = []
        for member in self._members:
            advance = member.advance
            position = advance.position | {"form": advance.position["form"] | member.table.state()}
            if not first:
                advance = replace(advance, rows=0, dropped=Counter(), bad_rows=(), withdraws=())
            position |= {} if last else {"stage": stage}
            advances.append(replace(advance, position=position, finished=last))
        return advances
