"""Runs fits side by side, through joblib."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from retention.errors import InputError

T = TypeVar("T")


def workers() -> int:
    """Each task holds its own matrices, so more than a few at once would cost memory for little time."""
    from joblib import cpu_count

    return min(cpu_count(), 6)


def side_by_side(tasks: Sequence[Callable[[], T]], scheduler: str = "") -> Iterator[T]:
    """On threads, which share the data and load no library twice, or on the Dask cluster at `scheduler`."""
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    with _cluster(scheduler) if scheduler else threadpool_limits(1, "blas"):
        pool = Parallel(-1 if scheduler else workers(), prefer="threads", return_as="generator", batch_size=1)
        yield from pool(delayed(task)() for task in tasks)


@contextmanager
def _cluster(scheduler: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('To use a cluster, install the extra: pip install ".[dask]"') from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f'No Dask scheduler answers at "{scheduler}". Check the address, or leave it out.') from error
    with client, parallel_config(backend="dask"):
        yield
