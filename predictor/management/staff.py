"""The member of staff whom a command names."""

from django.core.management import CommandError

from diabetesapp import database
from predictor.models import User


def named(username: str, start: str = "service") -> User:
    """`start` is what must have been started before there is anyone."""
    if not database.has_table(User._meta.db_table):
        raise CommandError(f"There are no users yet. Start the {start} first.")
    if not database.is_current():
        raise CommandError(f"The database is from an earlier release. Start the {start} first, to upgrade it.")
    if not (user := User.objects.filter(username__iexact=username).first()):
        raise CommandError(f"There is no user “{username}”.")
    if not user.is_active:
        raise CommandError(f"{user} has been removed. An administrator can invite them back.")
    return user
