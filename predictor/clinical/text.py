"""Marks text for translation without Django. Pages pass their own `Translate`."""

from collections.abc import Callable

Translate = Callable[[str], str]


def _(text: str) -> str:
    return text
