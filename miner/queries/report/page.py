"""One HTML page of a store's answers. It runs no script and loads nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import PurePath
from typing import Any

import jinja2
import pyarrow as pa

from miner.errors import UsageError
from miner.options.question import Question
from miner.output import display
from miner.output.rows import Rows
from miner.queries import changes, history, notes, rules, status, top
from miner.queries.report import charts
from miner.queries.scope import Scope
from miner.store.database import Database


def page(db: Database, name: str, question: Question, store_notes: Sequence[str]) -> str:
    scope = Scope(db, question)
    moved = _section(lambda: changes.changes(scope, each_way=True), needed=bool(question.against))
    positive = replace(question, min_lift=Fraction(1), one_way=True)
    pairs = Scope(db, replace(question, min_size=2))
    return _template().render(
        name=name,
        window=notes.window(scope),
        items=top.top(Scope(db, replace(question, max_size=1))),
        combinations=_section(lambda: top.top(pairs)),
        rules=_section(lambda: rules.rules(db, positive)),
        changes=moved,
        trends=_trends(scope, moved),
        status=status.describe(db),
        monitor=scope.monitor,
        store_notes=store_notes,
    )


def _section(answer: Callable[[], Rows], *, needed: bool = False) -> Rows:
    """A part that this monitor cannot give says why, and the others stand."""
    try:
        return answer()
    except UsageError as error:
        if needed:
            raise
        return Rows(pa.table({}), [f"Not available: {error}."])


def _trends(scope: Scope, moved: Rows) -> list[dict[str, Any]]:
    """Each change with its chart over the baseline and the window."""
    if not len(moved):
        return []
    now = scope.kept_span()
    before = changes.baseline(scope, now)
    reach = now._replace(after=before.after, since=before.since)
    axis, start = ("t", now.after) if now.since is None else ("time", scope.local(now.since))
    trends = []
    for row in moved:
        steps = history.history(scope, row["items"], reach)
        x, supports = steps[axis].to_pylist(), steps["support"].to_pylist()
        since = row["since" if axis == "t" else "since_time"]
        trends.append(row | {"chart": charts.trend(x, supports, start, since, row["change"])})
    return trends


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("miner"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": lambda value: display.printable(str(value)),
        "whole": "{:,}".format,
        "file_name": lambda source: PurePath(source).name,  # a report gets passed around
        "share": lambda value: display.cell("support", value, {}),
        "time": lambda value: f"{value:%Y-%m-%d %H:%M}" if value else "",
    }
    return environment.get_template("report.html")
