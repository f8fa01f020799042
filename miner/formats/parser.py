"""What every way of reading lines of text has in common, and the limits on input."""

from collections import Counter
from typing import Any, NamedTuple, Protocol

from miner.core.batch import Batch
from miner.errors import InputError

LONGEST_LINE = 16 << 20  # bytes
LARGEST_BASKET = 100_000  # items
DEEPEST_JSON = 32  # levels

#: The column that holds a line of JSON which is an array.
WHOLE_LINE = "[]"

FILTERED = "rows left out by --where"
TOO_MANY_ITEMS = f"a basket of over {LARGEST_BASKET:,} items, which is the limit"
TOO_LONG = f"a row of over {LONGEST_LINE >> 20} MB, which is the limit"
OPEN_QUOTE, TEXT_AFTER_QUOTE = "a quote is never closed", "text follows a closing quote"
NUL_BYTE = "a NUL byte, so this is not UTF-8 text (see --encoding)"


class MisreadError(InputError):
    """More text shows that what came before it was misread. A file can be read again."""


class Parsed(NamedTuple):
    batch: Batch
    #: Where each bad row starts, in order, and its cause: a kind, then any `: detail`.
    bad: list[tuple[int, str]]
    #: How many rows there were, bad and dropped ones included.
    rows: int
    #: The rows that were dropped without being bad, by cause.
    dropped: Counter[str]
    #: How many bytes that took. The rest is a record that the next bytes will complete.
    used: int


class Parser(Protocol):
    """How one source's lines become baskets."""

    #: How many bytes of byte order mark, title and header stand before the first row.
    start: int

    @property
    def shape(self) -> str:
        """What was recognised, for people."""

    def state(self) -> dict[str, Any]:
        """What a later run must know to read the rest of the source in the same way."""

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        """Whole lines of UTF-8. A row with a NUL byte is a bad one."""


def separated_by(separator: str) -> str:
    words = {" ": "spaces", "\t": "tabs", ",": "commas", ";": "semicolons"}
    return f"separated by {words.get(separator, repr(separator))}"
