"""Tells a basket that arrives twice from two baskets that have the same id."""

from miner.core.periods import HOUR
from miner.errors import InputError

#: The rows of one basket lie no further apart than this.
LONGEST_VISIT = 6 * HOUR
SHARED = "baskets that an earlier file has too"
RETURNED = "an id that comes again over 6 hours later (see --session-gap)"
#: Two baskets with other items are not parts of one if they begin further apart than this.
LONGEST_PAUSE = HOUR // 6
_TWO_COLUMNS = (
    "if the ids start again each day or in each shop, give --basket two columns, such as the id "
    "and the date or shop; if they stand for visitors, give --session-gap (on a store that has "
    "baskets, with `miner set`)"
)


def check_times(source: str, key: str, apart: int) -> None:
    """`apart` is how far the times of the rows with this key lie apart."""
    if apart > LONGEST_VISIT:
        raise InputError(
            f"{source}: basket {key!r:.60} has times {apart / HOUR:,.1f} hours apart; "
            f"{_TWO_COLUMNS}"
        )


def check_changes(source: str, key: str, changes: int, baskets: int) -> None:
    """For baskets without times, of which `changes` were seen before with other items."""
    if changes > max(2, baskets // 10) or changes == baskets > 1:
        raise InputError(
            f"{source}: {changes:,} baskets, such as {key!r:.60}, came before with other items; "
            f"if this export corrects them, add --replace; {_TWO_COLUMNS}"
        )


def check_strangers(source: str, key: str, strangers: int, shared: int, baskets: int) -> None:
    """For baskets with times. The ids of `shared` of them came before, and of those, `strangers`
    had other items and also another time or other attributes.
    """
    if strangers > max(2, baskets // 10, 3 * shared // 4):
        raise InputError(
            f"{source}: {strangers:,} baskets, such as {key!r:.60}, came before with other items, "
            f"and another time or attribute; if this export corrects them, add --replace; "
            f"{_TWO_COLUMNS}"
        )
