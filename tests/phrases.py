"""Every phrase that is marked for translation, as (context, text)."""

import ast
import re

from django.utils.translation import templatize

from tests.service import ROOT

STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def marked():
    sources = [
        path.read_text() for package in ("diabetesapp", "predictor") for path in sorted((ROOT / package).rglob("*.py"))
    ]
    for path in sorted((ROOT / "templates").rglob("*.*")):
        sources += re.findall(rf"\b(?:_|gettext)\({STRING}\)", templatize(path.read_text()))
    found = {}
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            is_marker = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "gettext", "pgettext")
            if is_marker and all(isinstance(argument, ast.Constant) for argument in node.args):
                *context, text = (argument.value for argument in node.args)
                found[context[0] if context else None, text] = None
    return list(found)
