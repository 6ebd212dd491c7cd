"""Looks into JSON that may have any shape."""

from typing import Any


def at(value: object, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *path: str) -> str:
    found = at(value, *path)
    return "" if found is None else str(found).encode(errors="replace").decode().replace("\0", "").strip()


def each(value: object, *path: str) -> list[Any]:
    """A lone item where a list belongs is taken as one, rather than missed."""
    return found if isinstance(found := at(value, *path), list) else [] if found is None else [found]


def coded(concept: object, *systems: str) -> list[str]:
    return [text(one, "code") for one in each(concept, "coding") if not systems or text(one, "system") in systems]


def wordings(resource: object) -> list[str]:
    found = (text(resource, "code", "text"), *(text(one, "display") for one in each(resource, "code", "coding")))
    return [words[:120] for words in found if words]


def title(resource: object) -> str:
    return " ".join([*coded(at(resource, "code"))[:1], *wordings(resource)[:1]])[:120]
