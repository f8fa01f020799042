"""One module a method, behind the protocol of `base.Monitor`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from miner.monitors.base import Monitor
    from miner.options.monitor import Settings

_CLASSES = {
    ("fcp", False): "fcp.exact.ExactFcp",
    ("fcp", True): "fcp.approximate.ApproximateFcp",
    ("fcp-published", False): "paper.fcp.PublishedFcp",
    ("ats", False): "paper.ats.Ats",
    ("sw", False): "sw.SlidingWindow",
    ("maxfreq", False): "maxfreq.MaxFrequency",
}


def class_of(settings: Settings) -> type[Monitor]:
    module, name = _CLASSES[settings.method, settings.approximate].rsplit(".", 1)
    return getattr(import_module(f"{__name__}.{module}"), name)
