"""The report's charts, as SVG to put straight into the page. They hold none of a user's text."""

import io
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib import dates, ticker
from matplotlib.figure import Figure

COLOURS = {"rose": "#0f766e", "fell": "#c2410c"}
_GREY = "#6b7280"
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.family": ["sans-serif"],
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": _GREY,
    "ytick.labelcolor": _GREY,
    "axes.edgecolor": "#d1d5db",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def trend(
    x: Sequence[Any], supports: Sequence[float], window_from: Any, since: Any, change: str
) -> Markup:
    """Support over `x`, numbers or times, with the window shaded and a line where it changed."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((3.7, 1.0))
        axes, colour = figure.add_axes((0.115, 0.17, 0.865, 0.76)), COLOURS[change]
        axes.axvspan(window_from, max(x[-1], since), color="#f1f5f9", linewidth=0, clip_on=False)
        outline = [x[0], *x, x[-1]], [0, *supports, 0]
        axes.fill(*outline, color=colour, alpha=0.12, linewidth=0, clip_on=False)
        axes.plot(x, supports, color=colour, linewidth=1.3, clip_on=False)
        axes.axvline(since, color=_GREY, linewidth=0.9, linestyle=(0, (3, 2)), clip_on=False)
        axes.margins(x=0)
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(2))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        if isinstance(since, datetime):
            locator = dates.AutoDateLocator(minticks=2, maxticks=5)
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, show_offset=False))
        else:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(3, integer=True, prune="upper"))
            axes.xaxis.set_major_formatter("{x:,.0f}")
        figure.savefig(
            drawn := io.StringIO(), format="svg", metadata=_NO_METADATA, transparent=True
        )
    return _inline(drawn.getvalue())


def _inline(svg: str) -> Markup:
    """Without the prologue and namespaces, and without ids, which would repeat in one page."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r'(?s)<defs>\s*<style.*?</defs>| (xmlns(:\w+)?|id)="[^"]*"', "", svg)
    return Markup(re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", svg)))
