"""A Dask cluster, as far as a backfill needs one."""

import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from miner.errors import MinerError, UsageError
from miner.formats.context import Context

try:
    import dask.config
    import distributed
except ImportError:
    raise UsageError("--scheduler needs Dask; install miner with its extra `cluster`") from None

_PATIENCE = 20  # seconds, for a scheduler to answer and for a first worker to join
# By default a worker hands freed memory back at once, and then spends its time on page faults.
_LOCAL = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}


class Workers:
    def __init__(self, client: distributed.Client, context: Context) -> None:
        self._client, self._context = client, context
        self.size: int = sum(client.nthreads().values())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Any future among the arguments stands for its result. A lost result is made again."""
        return self._client.submit(function, *arguments, pure=False)

    def gather(self, futures: list[Any]) -> list[Any]:
        while not all(future.done() for future in futures):
            if self._client.status != "running":  # it would try to reconnect, but its work is lost
                raise ConnectionError
            for future in futures:
                if future.status == "error":
                    self._client.gather(future)
            if self._context.stop.wait(0.02):
                raise MinerError("stopped; a backfill commits at its end, so run it again")
        return self._client.gather(futures)


@contextmanager
def connect(address: str, context: Context) -> Iterator[Workers]:
    """`local` starts a worker process for each core of this machine."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        cluster: Any = address
        if address == "local":
            stack.enter_context(dask.config.set(_LOCAL))
            cluster = distributed.LocalCluster(
                n_workers=os.cpu_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        try:
            client = distributed.Client(cluster, timeout=_PATIENCE, set_as_default=False)
            stack.enter_context(client).wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise MinerError(f"cannot use the cluster at {address}: {reason}") from None
        try:
            yield Workers(client, context)
        except distributed.KilledWorker:
            raise MinerError("workers died again and again; give them more memory") from None
        except Exception as error:  # its kind depends on the moment, and on Dask's version
            is_cut_off = isinstance(error, CancelledError | ConnectionError)
            if client.status == "running" and not is_cut_off:
                raise
            raise MinerError(
                f"the scheduler at {address} was lost; a backfill commits at its end, so run it "
                "again once the cluster is back"
            ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask's client logs, with a traceback, the failures that it also raises."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
