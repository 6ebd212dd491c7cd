"""Where allauth is told to differ from its defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter

from . import sessions


class AccountAdapter(DefaultAccountAdapter):
    def is_reauthentication_required(self, **_: Any) -> bool:
        """To allauth, having just signed in does not count."""
        return not sessions.is_fresh(self.request)
