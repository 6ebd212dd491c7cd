"""Patients' languages. Each is one .po file, compiled at every start so that nobody needs gettext's tools."""

import re
from pathlib import Path
from uuid import uuid4

import polib
from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import override, pgettext, to_language, to_locale

PLACEHOLDER = re.compile(r"%\(\w+\)s|</?\w+>")


def find(*folders: Path) -> dict[str, Path]:
    """By language code. A later folder's file replaces an earlier one's."""
    return {to_language(path.stem): path for folder in folders for path in sorted(folder.glob("*.po"))}


def names() -> list[tuple[str, str]]:
    """Each language's code, and what it calls itself."""

    def own_name(code: str) -> str:
        with override(code):
            return pgettext("Give your language's name for itself", "English")

    return [(code, own_name(code)) for code, _ in settings.LANGUAGES]


def compile_all() -> None:
    for code, path in settings.CATALOGUES.items():
        try:
            catalogue = polib.pofile(str(path))
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot read the translation {path}: {error}") from error
        for entry in catalogue.translated_entries():
            if _slots(entry.msgstr, entry.msgid) != _slots(entry.msgid, entry.msgid):
                raise CommandError(
                    f"In {path}, line {entry.linenum}, keep every %(name)s, tag and %% of: {entry.msgid}"
                )
        catalogue.encoding, catalogue.metadata = "utf-8", {"Content-Type": "text/plain; charset=UTF-8"}
        target = Path(settings.LOCALE_PATHS[0], to_locale(code), "LC_MESSAGES", "django.mo")
        target.parents[2].mkdir(mode=0o700, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(f".{uuid4().hex}")  # web and workers start together
        catalogue.save_as_mofile(str(draft))
        draft.replace(target)


def _slots(text: str, original: str) -> tuple[list[str], bool]:
    """A lost or misspelt placeholder would break a page, or drop the emergency number from it."""
    stray = ("%(" in original or "%%" in original) and "%" in PLACEHOLDER.sub("", text).replace("%%", "")
    return sorted(PLACEHOLDER.findall(text)), stray
