"""Why an answer was refused, or is asked about: a code with parameters, worded here once."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .text import Translate, _

MESSAGES = {
    "required": _("This answer is needed."),
    "too_few": _("Only %(given)s of the %(asked)s questions are answered, and the model needs %(needed)s."),
    "not_an_adult": _("This questionnaire is for adults."),
    "unknown_field": _("There is no such field."),
    "not_a_number": _("“%(value)s” is not a number. Use digits, like 72 or 72.5."),
    "ambiguous_number": _("“%(value)s” could be %(small)s or %(large)s. Type the one that you mean."),
    "not_two_parts": _("“%(value)s” should be a whole number of %(big)s, and under %(per)s %(small)s."),
    "not_a_choice": _("“%(value)s” is not one of: %(choices)s."),
    "too_low": _("%(value)s is too low for %(unit)s. It should be from %(low)s to %(high)s."),
    "too_high": _("%(value)s is too high for %(unit)s. It should be from %(low)s to %(high)s."),
    "too_low_for_unit": _("%(value)s is too low for %(unit)s. Did you mean %(other)s?"),
    "too_high_for_unit": _("%(value)s is too high for %(unit)s. Did you mean %(other)s?"),
    "units_disagree": _("%(value)s does not agree with %(other_value)s in %(other_column)s."),
    "impossible_bmi": _("%(value)s is not possible at a height of %(height)s. Check both, and their units."),
    "not_below_systolic": _("%(value)s should be below the systolic pressure, %(systolic)s. Are they swapped?"),
    "female_only": _("“yes” is not possible when sex at birth is male."),
    "not_a_date": _("“%(value)s” is not a real date. Give the day, the month and all four digits of the year."),
    "future_date": _("%(value)s is in the future."),
    "too_long_ago": _("%(value)s is more than 120 years ago."),
    "age_disagrees": _("%(value)s does not agree with the date of birth, which gives %(age)s."),
    "extra_cells": _("It has %(cells)s cells and the header has %(columns)s. Is there a stray separator?"),
    # Only staff, files and other systems meet these, so they need no translation.
    "before_birth": "%(value)s is before the date of birth.",
    "not_a_mark": "“%(value)s” is not a test with its mark, such as “random_glucose finger_prick”.",
    "not_a_pressure": "“%(value)s” is not a blood pressure such as 120/80.",
    "not_the_record": "“%(value)s” differs from the record with this number, which has “%(recorded)s”. "
    "Check the number, or correct the record first.",
    "same_as_before": "%(value)s has no date, and the record has the same from %(day)s. "
    "Give its date, to show whether it is new.",
    "not_exact": "“%(value)s” is not an exact value. Give a number alone, such as the meter's limit.",
    "other": "%(message)s",
    # Possible but unlikely, so a form asks once.
    "unusual_height": _("%(value)s is very short for an adult. Is it right?"),
    "unusual_bmi": _("%(value)s is unusual at a height of %(height)s. Are both right?"),
    "doubtful_unit": _("%(value)s may be in %(other)s, which would reverse the advice. Which unit is it?"),
}


@dataclass(frozen=True)
class Problem:
    column: str
    code: str
    params: Mapping[str, object] = field(default_factory=dict)

    def message(self, translate: Translate = _) -> str:
        units = {key: translate(str(self.params[key])) for key in ("unit", "other") if key in self.params}
        return translate(MESSAGES[self.code]) % {**self.params, **units}

    def __str__(self) -> str:
        return f"{self.column}: {self.message()}"


class Unreadable(ValueError):
    """One answer cannot be read. The caller knows its column and makes the `Problem`."""

    def __init__(self, code: str, **params: object) -> None:
        self.code, self.params = code, params
