from argparse import ArgumentParser
from typing import Any

from predictor.actions import accounts
from predictor.management import staff
from predictor.management.options import Base


class Command(Base):
    help = "Print a new API token. It lasts a year, reaches what its user can, and is shown only once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--demo", action="store_true", help="for a user of the demo")
        parser.add_argument("--revoke", action="store_true", help="end all of this user's tokens instead")

    def handle(self, *args: Any, **options: Any) -> None:
        user = staff.named(options["username"], start="demo" if options["demo"] else "service")
        if options["revoke"]:
            self.stdout.write(f"Tokens revoked: {accounts.revoke_tokens(user=user)}")
        else:
            self.stdout.write(accounts.issue_token(user=user))
