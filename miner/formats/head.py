"""The start of a text, from which its shape is told."""

from miner.formats.screen import line_end, line_start

HEAD_BYTES = 1 << 18
_CUT_TO = 4096


class Head:
    """Gathers `HEAD_BYTES`. A line that would fill them alone is cut, so that others show."""

    def __init__(self, text: bytes = b"") -> None:
        self.text = b""
        #: Where in `text` a line was cut, and by how many bytes.
        self._cuts: dict[int, int] = {}
        self.is_full = False
        #: How many of the source's bytes it stands for.
        self.size = 0
        self.add(text)

    def add(self, chunk: bytes) -> None:
        at = 0
        while at < len(chunk) and not self.is_full:
            end = line_end(chunk, at)
            if len(self.text) in self._cuts and end > at:
                self._cuts[len(self.text)] += end - at
            else:
                end = at + HEAD_BYTES - len(self.text)
                if end <= at:  # the last line is taken to its end, to see whether it is long
                    end = line_end(chunk, at) + 1
                self._take(chunk[at:end])
            at = end
        self.size += min(at, len(chunk))

    def _take(self, part: bytes) -> None:
        self.text += part
        start = line_start(self.text, len(self.text) - 1)
        ending = self.text[-1:] if self.text.endswith((b"\r", b"\n")) else b""
        if (length := len(self.text) - len(ending) - start) >= HEAD_BYTES:
            self._cuts[start + _CUT_TO] = length - _CUT_TO
            self.text = self.text[: start + _CUT_TO] + ending
        self.is_full = bool(ending) and len(self.text) >= HEAD_BYTES

    @property
    def whole_lines(self) -> bytes:
        return self.text[: line_start(self.text, len(self.text))]

    def offset(self, at: int) -> int:
        """Where a place in `text` is in the source."""
        return at + sum(length for cut, length in self._cuts.items() if cut < at)
