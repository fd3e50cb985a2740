"""Remembers results between one click and the next, for everyone whom this process serves."""

from collections.abc import Callable, Hashable
from math import inf
from threading import Condition
from typing import ParamSpec, TypeVar

from cachetools import TTLCache, cached
from cachetools.keys import hashkey

P = ParamSpec("P")
T = TypeVar("T")


def remember(
    key: Callable[..., Hashable] = hashkey, most: int = 8, seconds: float = inf
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """From the same arguments, `key` must name all that the result follows from. No caller may change a result.

    Those who ask for a result that is being worked out wait for it. `seconds` is for many results that each keep a
    large table alive.

    >>> upper, title = map(remember(lambda word: word[0]), [str.upper, str.title])
    >>> upper("ab"), upper("ac"), title("ac")
    ('AB', 'AB', 'Ac')
    """
    return lambda function: cached(TTLCache(most, seconds), key, condition=Condition())(function)
