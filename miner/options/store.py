"""The options that `set` changes."""

from typing import Annotated

from miner.options import values
from miner.options.declaring import Option
from miner.options.input import InputOptions
from miner.options.monitor import MonitorOptions
from miner.options.values import Count


class StoreOptions(MonitorOptions, InputOptions, total=False):
    keep: Annotated[Count, Option(values.span_or_all, "SPAN", "Keep baskets this long, or all.")]
