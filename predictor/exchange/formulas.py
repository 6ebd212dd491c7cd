"""Text that a spreadsheet would run as a formula travels in a CSV behind an apostrophe, which reading takes off."""

import re

RUNS = re.compile(r"'*[=+\-@%|\t\r]")
A_NUMBER = re.compile(r"-[\d.,]+")


def defused(text: str) -> str:
    return f"'{text}" if RUNS.match(text) and not A_NUMBER.fullmatch(text) else text


def restored(text: str) -> str:
    return text[1:] if text.startswith("'") and RUNS.match(text) else text
