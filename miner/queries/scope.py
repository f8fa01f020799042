"""Which baskets a question is about, and whether the store has kept them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import sqlalchemy

from miner.core import arrow, periods, resources
from miner.core.periods import Calendar, Duration
from miner.core.sets import Sets
from miner.core.vocabulary import Vocabulary
from miner.errors import UsageError
from miner.monitors import windows
from miner.monitors.windows.base import Window
from miner.options.monitor import Settings
from miner.options.question import Question
from miner.queries.mining import Baskets
from miner.store import items, schema
from miner.store.baskets import KeptBaskets
from miner.store.database import Database
from miner.store.stream import Stream

_PART = 250_000  # positions
_MOST_HELD = 20_000_000  # items, of all the baskets that one question holds in memory


class Span(NamedTuple):
    """The baskets with `after < t <= end` and `since <= instant < until`; None is no limit."""

    after: int
    end: int
    since: int | None = None
    until: int | None = None


class Scope:
    def __init__(self, db: Database, question: Question) -> None:
        self.db, self.stream = db, Stream.load(db)
        self.monitor = _monitor(db, question.monitor)
        self.settings = Settings.parse(json.loads(self.monitor.settings))
        predict = self.items([question.predict])[0] if question.predict else None
        #: The question, with labels and attributes spelled as the store has them.
        self.question = replace(
            question,
            with_=tuple(sorted(set(self.items(question.with_)))),
            predict=predict,
            for_={self._attribute(column): v for column, v in question.for_.items()},
            by=None if question.by is None else self._attribute(question.by),
        )
        own = self.settings
        if own.method == "maxfreq" and question.last:  # plain frequency, by the default threshold
            own = Settings()
        self.criteria = self.question.criteria(own)
        self.length = question.last or self.settings.window
        self._items_held = 0
        #: Whether these are the baskets of the monitor's stored answer.
        self.own = not (question.at or question.last or question.for_ or self.question.by)
        #: Whether each itemset has a window of its own.
        self.windowless = self.settings.method == "maxfreq" and not question.last

    def items(self, given: Sequence[str]) -> list[str]:
        """Item names, where a label may stand for one."""
        names = []
        for text in given:
            known = [row.item for row in self.db.rows("queries/item_named", text=text)]
            if len(known) > 1:
                raise UsageError(f"{text!r} is the label of {', '.join(known)}; name one of them")
            names.append(known[0] if known else text)
        return names

    def _attribute(self, column: str) -> str:
        kept = self.stream.inputs.get("attribute", ())
        for name in kept:
            if name.casefold() == column.casefold():
                return name
        has = f"they have {', '.join(kept)}" if kept else "keep one with `ingest --attribute COL`"
        raise UsageError(f"the baskets have no attribute {column}; {has}")

    @cached_property
    def point(self) -> Span:
        """The whole stream, as far as `--at`."""
        at, stream = self.question.at, self.stream
        if isinstance(at, date):
            self._need_time("--at")
            if isinstance(at, datetime):
                return Span(0, stream.t, None, periods.to_instant(at, stream.timezone) + 1)
            midnight = datetime.combine(at + timedelta(days=1), time())
            return Span(0, stream.t, None, periods.to_instant(midnight, stream.timezone))
        if at and at > stream.t:
            raise UsageError(f"--at {at} is past the newest basket, number {stream.t}")
        return Span(0, at or stream.t)

    @cached_property
    def span(self) -> Span | None:
        """The question's baskets; None if they are not all kept."""
        span = self.ending(self.point, self.length, "--last")
        if span and self.monitor.partial and not (self.question.at or self.question.last):
            # Its window holds what it was given: in time, every basket that is kept.
            if span.since is None:
                span = span._replace(after=max(span.after, self.window.given.after))
            elif self.monitor.exact:
                return span
        return span if span and self.covers(span) and not self.windowless else None

    @cached_property
    def window(self) -> Window:
        """The monitor's own, as of its last commit."""
        kept = KeptBaskets(self.db, self.stream)
        return windows.load(self.settings, kept, json.loads(self.monitor.state))

    def ending(self, point: Span, length: int | Duration | None, option: str) -> Span | None:
        """The last `length` of the stream up to a point; None if its end is no longer known."""
        if length is None or not self.stream.t:
            return point
        newest = self.stream.newest
        if isinstance(length, int) and point.until is None:
            return Span(max(point.end - length, 0), point.end)
        self._need_time(option)
        if point != Span(0, self.stream.t):
            last = self.db.rows("queries/last_basket", end=point.end, until=point.until)[0]
            if last.number is None:
                return None if self.stream.kept_after else Span(0, 0)
            if isinstance(length, int):
                return Span(max(last.number - length, 0), last.number)
            newest = last.instant
        if newest is None or isinstance(length, int):
            return Span(0, 0)
        return self.periods_to(newest, length, point)

    def periods_to(self, newest: int, length: Duration, point: Span) -> Span:
        """Whole periods: the one that holds the instant `newest`, and those before it."""
        period = self.settings.period
        if period is None or not length.periods_of(period):
            period = length.default_period()
        calendar = Calendar(period, self.stream.timezone)
        number = calendar.number(newest)
        since = calendar.window_start(number, length)
        until = calendar.start(number + 1)
        return Span(0, point.end, since, min(until, point.until or until))

    def _need_time(self, option: str) -> None:
        if self.stream.newest is None:
            raise UsageError(f"this store's baskets have no time; give {option} a number")

    def reaches_back_to(self, t: int) -> bool:
        """Whether the monitor's window, or any kept basket, is from this position or before."""
        return self.window.now.before < t or self.db.rows("queries/any_up_to", t=t)[0].found

    def covers(self, span: Span) -> bool:
        since = self.stream.kept_since
        if span.since is not None and since is not None:
            return span.since >= since
        # A basket that came too old has no position, and is missing from all of the stream.
        lacks_old = since is not None and not (span.after or isinstance(self.length, int))
        return span.since is not None or (span.after >= self.stream.kept_after and not lacks_old)

    def kept_span(self, what: str = "that") -> Span:
        """The question's baskets, or a refusal that says `what` needs them."""
        if self.windowless:
            raise UsageError(
                f"{what} needs one window, and under maxfreq each itemset has its own; give "
                "--last SPAN, or another --monitor"
            )
        if self.span is None:
            raise self.not_kept(what)
        return self.span

    def not_kept(self, what: str) -> UsageError:
        stream = self.stream
        start = f"number {stream.kept_after + 1:,}"
        if stream.kept_since is not None:
            start += f", or {self.local(stream.kept_since):%Y-%m-%d %H:%M}"
        kept = f"those from {start} on" if stream.kept_after < stream.t else "none in full"
        return UsageError(
            f"{what} needs baskets that are not kept: the store has {kept}; from now on, keep "
            "more with `miner ingest --keep SPAN`"
        )

    def local(self, instant: int) -> datetime:
        return periods.to_local(instant, self.stream.timezone)

    def query(self, name: str, span: Span, held: Sequence[str] = (), **parameters: Any) -> pa.Table:
        """Runs a statement that reads the table `span`: those baskets, sliced by `--for`.

        Its column `holds` says whether a basket has all the items of `held`.
        """
        chosen = resources.sql("queries/span")
        for index, (column, wanted) in enumerate(self.question.for_.items()):
            chosen += f" AND list_contains(:wanted{index}, attributes[:column{index}])"
            parameters |= {f"column{index}": column, f"wanted{index}": wanted}
        # A test an item is several times as fast as `list_has_all`.
        ids = self.db.rows("queries/item_ids", names=list(held)) if held else []
        holds = " AND ".join(f"list_contains(item_ids, {row.id:d})" for row in ids) or "true"
        chosen = f"SELECT *, {holds} AS holds FROM ({chosen})"
        text = sqlalchemy.text(f"WITH span AS ({chosen}) {resources.sql(name)}")
        return self.db.arrow(text, **span._asdict(), **parameters)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return items.load(self.db)

    def tables(self, name: str, span: Span, **parameters: Any) -> list[Callable[[], pa.Table]]:
        """What reads each part of a span with the statement of this name, in order of position."""
        (ends,) = self.db.rows("queries/span_positions", **span._asdict())
        starts = range(ends.first - 1, ends.last, _PART)
        parts = (span._replace(after=after, end=min(after + _PART, span.end)) for after in starts)
        return [partial(self.query, name, part, **parameters) for part in parts]

    def baskets(self, span: Span) -> Baskets:
        """The first parts are held in memory; any others are read again when they are needed."""
        tables, held = self.tables("queries/baskets", span), list[Sets]()

        def read(first: int) -> Iterator[Sets]:
            return (arrow.to_sets(table()["item_ids"]) for table in tables[first:])

        for part in read(0):
            held.append(part)
            self._items_held += len(part.flat)
            if self._items_held > _MOST_HELD:
                break
        n = sum(map(len, held))
        if len(held) < len(tables):
            n = self.query("queries/count", span)["n"][0].as_py()
        return Baskets(lambda: chain(held, read(len(held))), n, self.vocabulary)

    def groups(self, span: Span) -> Iterator[tuple[str | None, Baskets]]:
        """The baskets of each value of `--by`, the largest group first; or all as one group."""
        if self.question.by is None:
            yield None, self.baskets(span)
            return
        groups: dict[str | None, list[Sets]] = defaultdict(list)
        for table in self.tables("queries/baskets_by", span, column=self.question.by):
            rows = table()
            coded = rows["value"].combine_chunks().dictionary_encode(null_encoding="encode")
            codes = arrow.to_numpy(coded.indices)
            sets = arrow.to_sets(rows["item_ids"]).take(np.argsort(codes, kind="stable"))
            spans = pairwise([0, *np.cumsum(np.bincount(codes)).tolist()])
            for name, (start, stop) in zip(coded.dictionary.to_pylist(), spans, strict=True):
                groups[name].append(sets.slice(start, stop))
        named = [(name, Baskets.of(parts, self.vocabulary)) for name, parts in groups.items()]
        yield from sorted(named, key=lambda group: (-len(group[1]), group[0] or ""))

    def labels(self, table: pa.Table) -> dict[str, str]:
        """The labels of the items in a table's lists."""
        lists = [column for column in table.columns if pa.types.is_list(column.type)]
        names = [chunk.flatten() for column in lists for chunk in column.chunks]
        named = pa.table({"item": pa.chunked_array(names, pa.string())})
        return dict(map(tuple, self.db.rows("queries/labels", named=named)))


def _monitor(db: Database, name: str | None) -> Any:
    monitors = {row.name: row for row in db.rows(schema.monitors.select().order_by("id"))}
    if not monitors:
        raise UsageError(f"{db.path} has no monitor; add one with `miner monitor add`")
    if name is None and len(monitors) == 1:
        return next(iter(monitors.values()))
    if (name := name or "main") not in monitors:
        raise UsageError(
            f"there is no monitor `{name}`; give --monitor one of {', '.join(monitors)}"
        )
    return monitors[name]
