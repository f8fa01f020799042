"""Refuses a user's SQL unless it only reads.

A read-only transaction is not enough: it lets `COPY` write files, and a query can call table
functions that write or change settings. So only the table functions named here may be called.
DuckDB shows no syntax tree for `EXPLAIN` or `PIVOT`, so this works from its tokens.
"""

import re
from functools import cache
from itertools import pairwise

import duckdb

from miner.core import resources
from miner.errors import UsageError

_READING_FUNCTION = re.compile(
    r"(read|parquet|duckdb|pragma)_\w+|range|generate_series|unnest|repeat|repeat_row|glob|summary"
    r"|query_table|json_each|json_tree|sniff_csv|pg_timezone_names|icu_calendar_names"
)
_WRITING_SCALARS = {"nextval", "setval", "write_log"}
#: Statements that can stand inside a `WITH`.
_WRITING_WORDS = {"insert", "update", "delete", "merge", "truncate", "copy"}
_QUERY_STARTS = {
    "select", "from", "with", "values", "table", "pivot", "pivot_wider", "unpivot", "pivot_longer",
    "describe", "desc", "summarize", "show", "(",
}  # fmt: skip
_ADVICE = "give one query that only reads, such as `from frequent_itemsets`"


def check(sql: str) -> None:
    """Raises `UsageError`, or DuckDB's own error if the text is not SQL."""
    if len(duckdb.extract_statements(sql)) != 1:
        raise UsageError(_ADVICE)
    words = _words(sql)
    if _first_of_query(words) not in _QUERY_STARTS:
        raise UsageError(_ADVICE)
    for word, following in pairwise(words):
        if word in _WRITING_WORDS:
            raise UsageError(f'{_ADVICE}; if {word} is a name, write it as "{word}"')
        if following == "(" and (name := word.strip('"')) in _writing_functions():
            raise UsageError(f"{name}() can change things; {_ADVICE}")


def _words(sql: str) -> list[str]:
    """The tokens in lower case, without comments."""
    text = re.sub(r"[^\x00-\x7f]", " ", sql).lower()  # DuckDB takes some of these for spaces
    tokens = [*duckdb.tokenize(text), (len(text), None)]
    return [
        text[start:end].strip()
        for (start, kind), (end, _) in pairwise(tokens)
        if kind != duckdb.token_type.comment
    ]


def _first_of_query(words: list[str]) -> str:
    """The first word after any `EXPLAIN ANALYZE (options)`."""
    words = [word for word in words if word != ";"]
    if words[0] == "explain":
        words = words[2:] if words[1] in ("analyze", "analyse") else words[1:]
        if words[0] == "(" and words[1] not in _QUERY_STARTS:
            words = words[words.index(")") + 1 :]
    return words[0] if words else ""


@cache
def _writing_functions() -> set[str]:
    with duckdb.connect() as empty:
        names = [name for (name,) in empty.sql(resources.sql("store/table_functions")).fetchall()]
    return {name for name in names if not _READING_FUNCTION.fullmatch(name)} | _WRITING_SCALARS
