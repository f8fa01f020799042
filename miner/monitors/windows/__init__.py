"""Which baskets a monitor counts: the newest so many, or those of the newest periods."""

from typing import Any

from miner.monitors.windows.base import Window
from miner.monitors.windows.count import CountWindow
from miner.monitors.windows.time import TimeWindow
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets


def load(settings: Settings, kept: KeptBaskets, saved: dict[str, Any]) -> Window:
    """A monitor's window, from the monitor's saved state."""
    return (TimeWindow if settings.period else CountWindow)(settings, kept, saved.get("lane", {}))
