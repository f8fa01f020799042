"""The errors that miner raises on purpose. Each message is one line and says what to do."""


class MinerError(Exception):
    """Something failed; nothing that was committed is lost."""


class UsageError(MinerError, ValueError):
    """An option is wrong, or does not go with the store or with another option."""


class ConfirmationError(UsageError):
    """The change would lose something, and was not forced."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what}; pass force=True to go on")
        self.what = what


class InputError(MinerError):
    """A source is missing, unreadable or ambiguous."""


class BadRowError(InputError):
    """A row cannot be read. What came before it in its source may have been committed."""


class StoreError(MinerError):
    """The store cannot be opened or written."""


class StoreBusyError(StoreError):
    """Another process or connection holds the store."""
