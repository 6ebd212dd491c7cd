"""Keeps what is searched for out of addresses, which browsers and proxies record. It travels sealed, as `s`."""

from collections.abc import Collection
from urllib.parse import urlencode

from cryptography.fernet import InvalidToken
from django.http import HttpRequest, QueryDict

from diabetesapp.sealing import SEARCHES, seal, unseal

LONGEST = 200


def address_of(request: HttpRequest, filters: Collection[str] = ()) -> str:
    """Where a search form that has been posted leads."""
    query = {name: value for name in filters if (value := request.POST.get(name))}
    if typed := request.POST.get("q", "").replace("\0", "").strip()[:LONGEST]:
        query["s"] = seal(typed, SEARCHES)
    return f"{request.path}?{urlencode(query)}" if query else request.path


def opened(query: QueryDict) -> dict[str, str]:
    """With `q` in place of `s`, which stays if it cannot be opened."""
    asked = {name: str(value) for name, value in query.items()} | {"q": ""}
    try:
        return asked | {"q": unseal(asked.get("s", ""), SEARCHES), "s": ""}
    except InvalidToken:
        return asked
