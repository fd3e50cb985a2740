"""Remembers results between one click and the next, for everyone whom this process serves."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def remember(key: Callable[..., Hashable], most: int = 8) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """From the same arguments, `key` must name all that the result follows from. No caller may change a result.

    >>> first_letter = remember(lambda word: word[0])(str.upper)
    >>> first_letter("ab"), first_letter("ac")
    ('AB', 'AB')
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        results: OrderedDict[Hashable, T] = OrderedDict()
        lock = Lock()

        @wraps(function)
        def remembering(*args: P.args, **kwargs: P.kwargs) -> T:
            name = key(*args, **kwargs)
            with lock:
                if name in results:
                    results.move_to_end(name)
                    return results[name]
            result = function(*args, **kwargs)
            with lock:
                results[name] = result
                if len(results) > most:
                    results.popitem(last=False)
            return result

        return remembering

    return decorate
