from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from diabetesapp import server
from predictor.actions import accounts, credentials
from predictor.forms.accounts import JoinForm
from predictor.management import staff
from predictor.management.options import Base
from predictor.models import User


class Command(Base):
    help = "Print a link at which a member of staff chooses a new password. It works once, within an hour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--ask", action="store_true", help="type the new password here instead")
        parser.add_argument("--second-factor", action="store_true", help="also clear their app and recovery codes")
        parser.add_argument("--port", type=int, default=server.PORT, help="for the link, when PUBLIC_URL is not set")

    def handle(self, *args: Any, **options: Any) -> None:
        user = staff.named(options["username"])
        if options["ask"]:
            accounts.set_password(user=user, password=_ask(user))
            self.note(f"{user} has a new password, is signed out everywhere, and has no API tokens.")
        if options["second_factor"]:
            credentials.clear_second_factor(user=user, by=None)
            self.note(f"{user} has no second factor now, and is signed out everywhere.")
        if not options["ask"]:
            self.note(f"{user} can choose a new password here, once, within an hour. Until then the old one works.")
            site = settings.PUBLIC_URL or f"http://{server.LOOPBACK}:{options['port']}"
            self.stdout.write(site + credentials.reset_path(user=user))


def _ask(user: User) -> str:
    try:
        form = JoinForm(user, {"new_password1": getpass("New password: "), "new_password2": getpass("Again: ")})
    except EOFError:
        raise CommandError("No password was typed, so nothing has changed.") from None
    if not form.is_valid():
        raise CommandError(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return str(form.cleaned_data["new_password1"])
