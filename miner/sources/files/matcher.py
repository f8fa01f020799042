"""Finds where to go on with a file, whether it is read once or followed.

The loads that a file goes on from tile its start, each byte once. Any other load that read a half
copy of it is withdrawn, and so is one that the rest of the file shows to have misread its part.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.formats.detect import contradiction, recognise
from miner.formats.lines import Lines
from miner.formats.position import Position
from miner.sources import streams
from miner.sources.files import content
from miner.sources.files.content import Prefix
from miner.sources.files.ledger import Entry, Ledger, command
from miner.sources.files.names import source_of

if TYPE_CHECKING:
    from miner.sources.files.kinship import Kinship


class Match:
    """One file against the store's loads. Nothing changes until `begin`."""

    def __init__(
        self, path: Path, ledger: Ledger, context: Context, kin: Kinship | None = None
    ) -> None:
        """A followed file has `kin`."""
        self._path, self._ledger, self._context, self._kin = path, ledger, context, kin
        self._source, self._repeats = source_of(path), False
        self.is_text = streams.container(path) != streams.PARQUET
        #: By load, each that the file begins with, from short to long.
        self.prefixes = {
            prefix.entry.id: prefix
            for prefix in content.prefixes(path, context.inputs.encoding, ledger.entries)
        }
        #: What the file goes on from; None for its top.
        self.prefix = self._furthest()
        self.withdrawn: dict[int, Entry] = {}

    @property
    def earlier(self) -> Entry | None:
        return self.prefix.entry if self.prefix else None

    @property
    def chain(self) -> list[Entry]:
        return self._ledger.chain(self.earlier)

    @property
    def is_read(self) -> bool:
        """Whether the file has nothing that is not read yet."""
        return bool(self.prefix and self.prefix.entry.load.finished and not self.prefix.following)

    @property
    def is_own(self) -> bool:
        """Whether a followed file begins with the load of its inode."""
        return bool(self._kin and self._kin.own and self._kin.own.id in self.prefixes)

    @property
    def is_replaced(self) -> bool:
        """Whether this is a half copy that the load of the whole file has replaced."""
        ledger, encoding = self._ledger, self._context.inputs.encoding
        return not self.is_read and bool(content.replacer_of(self._path, encoding, ledger.entries))

    @property
    def form(self) -> dict[str, Any] | None:
        """The parser's state to go on with. A misreading may be why a load was unloaded."""
        earlier = self.earlier
        if earlier and (not earlier.load.unloaded or "spmf" in earlier.position.form):
            return earlier.position.form
        return None

    def _furthest(self) -> Prefix | None:
        kin, own = self._kin, self._kin.own if self._kin and self.is_own else None
        if own and any(entry.position.repeats for entry in self._ledger.chain(own)):
            return self.prefixes[own.id]
        for prefix in reversed(self.prefixes.values()):
            entry = prefix.entry
            if own and entry.position.bytes == own.position.bytes:
                return self.prefixes[own.id]
            if kin:
                is_related = kin.may_go_on_from(prefix, has_own=bool(own))
            else:
                is_near = entry.load.source == self._source or entry.is_long
                is_related = not prefix.following or (is_near and self.is_text)
            if is_related:
                return prefix
        return None

    def refuse_edited(self) -> None:
        """An unfinished load cannot go on if what it has read is no longer there."""
        entry, kin = self._ledger.latest_of(self._source), self._kin
        if not entry or entry.load.finished or not entry.position.bytes:
            return
        if entry.id in self.prefixes or (kin and (kin.found.is_rotated or self.prefix)):
            return
        if not entry.is_followed or (kin and kin.is_edit_of(entry)):
            raise InputError(
                f"{self._path} was partly loaded, and that part has changed since; put it back, or "
                f"take that part out with {command('unload', self._context.store, [entry.id])} "
                "and run this command again"
            )

    def mend(self) -> None:
        """Withdraws what a file that had been whole from the start would not have left."""
        if not (earlier := self.earlier):
            return
        if not self._kin or self._kin.is_export(earlier):
            self._withdraw_halves()
        if earlier.stage and not earlier.load.finished:  # it could not be taken up
            self._step_back_before(earlier)
        elif self._has_wrong_shape():
            while self.earlier and not self.earlier.load.unloaded:
                self._step_back_before(self.earlier)
        while self.prefix and self._is_misread(self.prefix):
            self._step_back_before(self.prefix.entry)
        for first in filter(None, {entry.stage for entry in self.withdrawn.values()}):
            sorted_together = self._ledger.stage(first)
            self.withdrawn |= {one.id: one for one in sorted_together if not one.load.unloaded}

    def _withdraw_halves(self) -> None:
        """Those that this path brought beside the chain, and any that go on from them."""
        chain, ledger = self.chain, self._ledger
        tiles = {entry.id for entry in chain}
        repeated = max((entry.id for entry in chain if entry.position.repeats), default=0)
        halves: dict[int, Entry] = {}
        for entry in (prefix.entry for prefix in self.prefixes.values()):
            is_near = entry.load.source == self._source or entry.position.after in halves
            is_known = entry.position.after is not None  # else it may have been meant to repeat
            if (
                (is_near and is_known and entry.id > repeated and entry.id not in tiles)
                and entry.position.bytes <= chain[-1].position.bytes
                and not entry.load.unloaded
                and not any(one.position.repeats for one in ledger.chain(entry))
            ):
                halves[entry.id] = entry
        for load in sorted(halves, reverse=True):
            if any(later.id not in halves for later in ledger.going_on_from(load)):
                del halves[load]  # it is also the start of another file
        if self._kin and self._kin.unread:
            halves[self._kin.unread.id] = self._kin.unread
        self.withdrawn |= halves

    def _has_wrong_shape(self) -> bool:
        """Whether basket lines were guessed from a head too short to show what the file is."""
        form, context = self.form, self._context
        if not (self.prefix and self.prefix.following and form and form.get("guessed")):
            return False
        encoding, size = context.inputs.encoding, self.prefix.entry.position.bytes
        if streams.head_of(self._path, encoding, growing=True, size=size).is_full:
            return False
        head, name = streams.head_of(self._path, encoding, growing=True), str(self._path)
        own = {entry.id for entry in self.chain} | self.withdrawn.keys()
        others = replace(context, loads=[load for load in context.loads if load.id not in own])
        parser = recognise(head, name, others, form)
        text = head.whole_lines if self._kin else head.text
        if not isinstance(parser, Lines):
            return True
        return bool(contradiction(parser, text, name, others, is_live=bool(self._kin)))

    def _is_misread(self, prefix: Prefix) -> bool:
        """A basket line that was cut short is amended instead."""
        entry = self._ledger.last_reader(prefix.entry)
        is_cut = prefix.cuts_a_row and entry.position.form.get("format") != "lines"
        return not entry.load.unloaded and (is_cut or entry.id in self._ledger.misread)

    def _step_back_before(self, entry: Entry) -> None:
        """Withdraws a load, so that its bytes are read again."""
        if not entry.load.unloaded:
            self.withdrawn[entry.id] = entry
        self._repeats |= entry.position.repeats
        before = [one for one in self._ledger.chain(entry)[:-1] if one.id in self.prefixes]
        self.prefix = self.prefixes[before[-1].id] if before else None

    def from_the_top(self) -> None:
        """For a file that is to count once more, whatever it begins with."""
        self.prefix, self._repeats = None, True

    def again(self) -> None:
        """Brings back what was unloaded, or else repeats the file, unless that is under way."""
        if unloaded := next((entry for entry in self.chain if entry.load.unloaded), None):
            self.mend()
            while self.earlier and self.earlier.id >= unloaded.id:
                self._step_back_before(self.earlier)
            return
        latest = self.prefixes[max(self.prefixes)] if self.prefixes else None
        if latest and not latest.entry.load.finished and not self._kin:
            self.prefix = latest
            self.mend()
        else:
            self.from_the_top()

    def cursor_after(self, prefix: Prefix | None) -> Cursor:
        cursor = Cursor(0, self._source, self._context)
        if prefix:
            position, load = prefix.entry.position, self._ledger.last_reader(prefix.entry).load
            cursor.offset, cursor.lines = position.bytes, position.lines
            cursor.baskets, cursor.digest = position.baskets, prefix.digest.copy()
            cursor.open_line, cursor.amends = prefix.open_line, None if load.unloaded else load.id
        return cursor

    def begin(self) -> Cursor:
        """The cursor to read on with. The withdrawn loads are forgotten from here on."""
        cursor, earlier, resumed = self.cursor_after(self.prefix), self.earlier, self._resumed()
        if resumed:
            cursor.load, cursor.origin = resumed.id, resumed.load.origin
            was = resumed.position
            marks = Position(after=was.after, repeats=was.repeats, halves=was.halves)
        else:
            cursor.load = self._context.new_load()
            cursor.origin = (earlier.load.origin or earlier.id) if earlier else None
            marks = Position(after=earlier.id if earlier else 0, repeats=self._repeats)
        halves = [half for entry in self.withdrawn.values() for half in self._halves_of(entry)]
        cursor.marks = replace(marks, halves=marks.halves + halves)
        cursor.withdraws = sorted(self.withdrawn)
        self._ledger.forget(self.withdrawn)
        return cursor

    def _halves_of(self, entry: Entry) -> list[list[Any]]:
        """A half copy under another name may stay where it is, and must not be loaded anew."""
        position = entry.position
        is_left = entry.load.source != self._source and entry.id in self.prefixes
        is_half = is_left and not entry.stage and self.prefixes[entry.id].following
        return position.halves + ([[position.bytes, position.digest]] if is_half else [])

    def _resumed(self) -> Entry | None:
        """The load that takes the rest: an unfinished one, or a follower's. Else it is new."""
        earlier, kin = self.earlier, self._kin
        if earlier is None:
            unread = kin.unread if kin and not self._repeats else None
            return unread if unread and unread.id not in self.withdrawn else None
        later = self._ledger.going_on_from(earlier.id)
        if earlier.load.unloaded or any(one.id not in self.withdrawn for one in later):
            return None
        is_open = (earlier is kin.own or kin.is_kin(earlier)) if kin else not earlier.load.finished
        return earlier if is_open else None
