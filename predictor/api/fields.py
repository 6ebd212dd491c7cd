"""Parts of the API's shapes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rest_framework import serializers


class Strict(serializers.Serializer):
    """A misspelt filter or key is refused, since ignoring it would give a wrong answer."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        valid = super().run_validation(data)  # first, so that a stray key cannot hide an emergency in the answers
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({printable(name): ["There is no such key."] for name in unknown})
        return valid


class Choice(serializers.ChoiceField):
    default_error_messages = {"invalid_choice": "It is not one of the choices."}

    def __init__(self, choices: Iterable[object], **options: Any) -> None:
        super().__init__(codes := [str(choice) for choice in choices], **options)
        self._args = (codes,)  # which DRF copies deeply for each request, and `choices` may be a whole catalogue
        self.error_messages = {**self.error_messages, "invalid_choice": f"Choose one of: {', '.join(codes)}."}


class Uuid(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data))  # DRF would take a number, or true, for one


class Moment(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> Any:
        return super().to_internal_value(
            re.sub(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", str(value))
        )  # a + in an address


class OrNull:
    """Where the database holds an empty string."""

    def get_attribute(self, instance: Any) -> Any:
        return super().get_attribute(instance) or None  # type: ignore[misc]


class TextOrNull(OrNull, serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)


class ChoiceOrNull(OrNull, Choice):
    def __init__(self, choices: Iterable[object], **options: Any) -> None:
        super().__init__(choices, allow_null=True, **options)


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair
