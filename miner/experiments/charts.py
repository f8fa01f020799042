"""Charts of what `evaluate` measured, like Koh and Shin's Figures 2 and 3."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from miner.output.rows import Rows

#: A measure's title, and what to multiply it by.
MEASURES = {
    "false_dismissal_rate": ("False dismissals (%)", 100),
    "false_alarm_rate": ("False alarms (%)", 100),
    "support_error": ("Average support error", 1),
    "seconds": ("Time so far (s)", 1),
    "state_bytes": ("State (MB)", 1e-6),
    "store_bytes": ("Store file (MB)", 1e-6),
}
_AXES = {"t": "Transactions", "window": "Window", "error": "Error bound"}


def figure(rows: Rows, measures: Sequence[str] = tuple(MEASURES)) -> Figure:
    """A panel a measure, a line a method.

    The measures stand against the window or the error if that was varied, each at its worst
    checkpoint; otherwise against the checkpoints.
    """
    varied = [name for name in ("window", "error") if len({r[name] for r in rows} - {None}) > 1]
    across, *others = varied or ["t"]
    lines: dict[str, dict[Any, list[dict[str, Any]]]] = {}
    for row in rows:
        label = ", ".join([row["method"], *(f"{name} {row[name]}" for name in others)])
        lines.setdefault(label, {}).setdefault(row[across], []).append(row)
    columns, levels = min(len(measures), 3), (len(measures) + 2) // 3
    drawn = Figure(figsize=(4 * columns, 3 * levels + 0.5), layout="constrained")
    for index, measure in enumerate(measures, 1):
        title, scale = MEASURES[measure]
        panel = drawn.add_subplot(levels, columns, index, title=title, xlabel=_AXES[across])
        for (label, points), marker in zip(lines.items(), cycle("os^xD+"), strict=False):
            worst = [scale * max(row[measure] for row in at) for at in points.values()]
            panel.plot(list(points), worst, marker=marker, fillstyle="none", label=label)
        panel.update_datalim([(panel.dataLim.x0, 0)])
        panel.grid(alpha=0.3)
        if across == "t":
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        elif across == "error":
            panel.locator_params("x", nbins=4)
    drawn.legend(handles=panel.lines, loc="outside upper center", ncols=4, frameon=False)
    return drawn
