"""Which load a followed file goes on from.

A file is told by its content, and where that is not enough by its inode: two short logs may begin
alike. An inode alone proves nothing, as a deleted file's is given to the next new one.
"""

import os
from collections.abc import Sequence

import xxhash

from miner.core.load import Load
from miner.errors import InputError
from miner.formats.context import Context
from miner.sources.files.identity import Place, Places
from miner.sources.files.rotation import ListedFile, followed

#: The position's `head` is a digest of this many first bytes, once there are as many.
SAMPLE_BYTES = 4096
_LEAST_TO_CONTINUE = 100  # baskets; a shorter likeness between two files may be chance


def head_digest(head: bytes) -> str | None:
    return xxhash.xxh3_64_hexdigest(head[:SAMPLE_BYTES]) if len(head) >= SAMPLE_BYTES else None


class Lineage:
    """Of one file, among the `listed` ones. `head` is its first bytes."""

    def __init__(
        self, found: ListedFile, listed: Sequence[ListedFile], head: bytes, context: Context
    ):
        self._found, self._listed, self._digest = found, listed, head_digest(head)
        self._context, self._places = context, Places(context)
        self._latest = {load.position["file"]: load for load in followed(context)}

    def start(self) -> Place:
        """The top of the file, as a new load."""
        place = self._places.start(self._found.path)
        place.cursor.load = self._context.new_load()
        return place

    def place(self) -> Place | None:
        """Where to go on, with the load's id. None if there is nothing to read here for now."""
        found, own = self._found, self._latest.get(self._found.inode)
        matches = {m.earlier.id: m for m in self._places.matches(found.path) if m.earlier}
        if any(match.earlier and "stage" in match.earlier.position for match in matches.values()):
            raise InputError(  # it was sorted, so what is loaded is not the file's first part
                f"{found.path} was partly loaded without --follow; run that command again to "
                "finish it, and then follow it"
            )
        if own and own.id in matches:
            return _under(matches[own.id], own.id)
        if self._is_being_copied():
            return None
        for match in reversed(matches.values()):
            if (place := self._going_on(match)) is not None:
                return place
        if found.is_rotated and (self._is_short_copy() or not (found.is_numbered or self._unread)):
            return None
        self._refuse_edited()
        if own and self._unread:
            return _under(self._places.start(found.path)._replace(earlier=own), own.id)
        return self.start()

    @property
    def _unread(self) -> bool:
        """Whether the file was seen before it held a line."""
        own = self._latest.get(self._found.inode)
        return own is not None and "digest" not in own.position and self._is_kin(own)

    def _is_kin(self, load: Load) -> bool:
        return load.position.get("family", load.source) == str(self._found.family)

    def _going_on(self, match: Place) -> Place | None:
        load = match.earlier
        assert load
        is_long, was_followed = (
            load.position["baskets"] >= _LEAST_TO_CONTINUE,
            "file" in load.position,
        )
        if not load.position["bytes"]:
            return None
        if not self._is_kin(load):
            is_related = is_long or not (match.more or was_followed)
            return _under(match, self._context.new_load()) if is_related else None
        if self._found.is_rotated:
            is_related = is_long or not (match.more and was_followed and load.finished)
        else:
            is_related = load is next(filter(self._is_kin, reversed(self._context.loads)))
        return _under(match, load.id) if is_related and not self._is_taken(load) else None

    def _is_taken(self, load: Load) -> bool:
        """Whether the load is known to be another file's."""
        found, inode = self._found, load.position.get("file")
        if inode == found.inode and not found.is_rotated:
            return self._latest[inode] is not load  # it was truncated since
        holder = next((one for one in self._listed if one.inode == inode), found)
        if holder is found or not holder.is_rotated or self._latest[inode] is not load:
            return False  # a log's load is free for its copy, as the log was truncated
        return any(match.earlier is load for match in self._places.matches(holder.path))

    def _is_being_copied(self) -> bool:
        """Whether this is the log's copy, and `copytruncate` has yet to truncate."""
        if not self._found.is_rotated:
            return False
        try:
            with self._found.path.open("rb") as copy, self._found.family.open("rb") as log:
                size = min(end := copy.seek(0, os.SEEK_END), SAMPLE_BYTES)
                return all(
                    os.pread(copy.fileno(), size, at) == os.pread(log.fileno(), size, at)
                    for at in (0, end - size)
                )
        except FileNotFoundError:
            return False

    def _is_short_copy(self) -> bool:
        """`copytruncate` loses the lines between its copy and its truncation, which we may have."""
        return self._digest is not None and any(
            load.position["head"] == self._digest
            and load.position.get("bytes", 0) > self._found.status.st_size
            and self._is_kin(load)
            and not self._is_taken(load)
            for load in followed(self._context)
        )

    def _refuse_edited(self) -> None:
        source = str(self._found.path.resolve())
        load = next((old for old in reversed(self._context.loads) if old.source == source), None)
        if self._found.is_rotated or not load or load.finished or "digest" not in load.position:
            return
        alike = self._digest and load.position.get("head") == self._digest
        if not load.position.get("followed") or (alike and not self._is_taken(load)):
            raise InputError(
                f"{self._found.path} was partly loaded, and that part has changed since; put it "
                "back, or add --again once to load the whole file on top of that part"
            )


def _under(place: Place, load: int) -> Place:
    place.cursor.load = load
    return place
