"""What a follower knows of a file beside its content: its inode, and the log's other files.

Content is not enough, as two short logs may begin alike. An inode alone proves nothing either, as
a deleted file's is given to the next new one.
"""

import os
from collections.abc import Sequence

from miner.sources.files import content
from miner.sources.files.content import SAMPLE_BYTES, Prefix
from miner.sources.files.ledger import Entry, Ledger
from miner.sources.files.names import source_of, spelled
from miner.sources.files.rotation import ListedFile


class Kinship:
    """Of one file, among the `listed` ones. `head` is its first bytes."""

    def __init__(
        self,
        found: ListedFile,
        listed: Sequence[ListedFile],
        head: bytes,
        ledger: Ledger,
        encoding: str | None,
    ) -> None:
        self.found, self._listed, self._digest = found, listed, content.head_digest(head)
        self._encoding, self._family = encoding, spelled(found.family)
        self._latest = {entry.position.file: entry for entry in ledger.followed}
        self._kin = [entry for entry in ledger.entries if self.is_kin(entry)]
        #: The latest load of this inode.
        self.own = self._latest.get(found.inode)

    def is_kin(self, entry: Entry) -> bool:
        return (entry.position.family or entry.load.source) == self._family

    @property
    def unread(self) -> Entry | None:
        """The file's load, if it was seen before it held a line."""
        own = self.own
        is_unread = own and not (own.position.bytes or own.load.unloaded) and self.is_kin(own)
        return own if is_unread else None

    def is_export(self, entry: Entry) -> bool:
        """Whether the file is a copy of what it has in common with this load.

        If not it is a log, which may well write the same lines once more.
        """
        found = self.found
        is_rotating = any(one.is_rotated and one.family == found.family for one in self._listed)
        sources = {one.load.source for one in self._kin} | {source_of(found.path)}
        return not is_rotating and len(sources) == 1 and (entry.is_long or not found.is_named)

    def may_go_on_from(self, prefix: Prefix, *, has_own: bool) -> bool:
        """`has_own` if the file also begins with its own load, which is shorter."""
        entry, more = prefix.entry, bool(prefix.following)
        if not self.is_kin(entry):
            is_alike = entry.is_long or not (more or entry.is_followed)
            return is_alike and (not has_own or (self.is_export(entry) and not self.found.is_named))
        if self.is_export(entry) or has_own:
            return self.is_export(entry)
        if self.found.is_rotated:
            is_alike = entry.is_long or not (more and entry.is_followed and entry.load.finished)
        else:
            is_alike = entry is self._kin[-1]
        return is_alike and not self._is_taken(entry)

    def _is_taken(self, entry: Entry) -> bool:
        """Whether the load is known to be another file's."""
        found, inode = self.found, entry.position.file
        if inode == found.inode and not found.is_rotated:
            return self._latest[inode] is not entry  # it was truncated since
        holder = next((one for one in self._listed if one.inode == inode), found)
        if holder is found or not holder.is_rotated or self._latest[inode] is not entry:
            return False  # a log's load is free for its copy, as the log was truncated
        return content.begins_with(holder.path, self._encoding, entry)

    def is_being_copied(self) -> bool:
        """Whether this is the log's copy, and `copytruncate` has yet to truncate."""
        if not self.found.is_rotated:
            return False
        try:
            with self.found.path.open("rb") as copy, self.found.family.open("rb") as log:
                size = min(end := copy.seek(0, os.SEEK_END), SAMPLE_BYTES)
                return all(
                    os.pread(copy.fileno(), size, at) == os.pread(log.fileno(), size, at)
                    for at in (0, end - size)
                )
        except FileNotFoundError:
            return False

    def has_nothing_new(self) -> bool:
        """Of a rotated file that goes on from no load: it is a stranger, or a short copy.

        `copytruncate` loses the lines between its copy and its truncation, which we may have.
        """
        size = self.found.status.st_size
        return self.found.is_rotated and (
            not (self.found.is_numbered or self.unread)
            or any(self._began_alike(one) and one.position.bytes > size for one in self._kin)
        )

    def is_edit_of(self, entry: Entry) -> bool:
        """Of a followed load that the file does not begin with. A shorter one may be half of it."""
        return self._began_alike(entry) and entry.position.bytes <= self.found.status.st_size

    def _began_alike(self, entry: Entry) -> bool:
        is_alike = self._digest is not None and entry.position.head == self._digest
        return is_alike and not self._is_taken(entry)
