"""One module a method, behind the protocol of `base.Monitor`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miner.monitors.base import Monitor
    from miner.settings import Settings

_CLASSES = {
    ("fcp", False): "fcp_exact.ExactFcp",
    ("fcp", True): "fcp_approximate.ApproximateFcp",
    ("fcp-published", False): "fcp_published.PublishedFcp",
    ("ats", False): "ats.Ats",
    ("sw", False): "sw.SlidingWindow",
    ("maxfreq", False): "maxfreq.MaxFrequency",
}


def class_of(settings: Settings) -> type[Monitor]:
    module, name = _CLASSES[settings.method, settings.approximate].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
