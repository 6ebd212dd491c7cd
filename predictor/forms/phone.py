"""The patient's form, a topic at a time. Every page carries all the answers: the server keeps none."""

import re
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.utils.translation import get_language, gettext

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.fields import Topic
from predictor.clinical.text import _
from predictor.models import Clinic, Patient

from .identity import IdentityForm
from .questions import Question, check

HELP, CONSENT, CHECK = "help", "consent", "check"
STAY = "stay"  # on this step, as when the language changes
TITLES: dict[str, str] = {
    Topic.UNWELL: _("Check your chance of diabetes"),
    HELP: _("Get emergency help now"),
    CONSENT: _("Before you start"),
    Topic.YOU: _("About you"),
    Topic.SITUATION: _("You today"),
    Topic.SYMPTOMS: _("In the last three months"),
    Topic.BODY: _("Your height and weight"),
    Topic.HISTORY: _("Your health so far"),
    Topic.LIFE: _("Your everyday life"),
    CHECK: _("Check your answers"),
}
IDENTITY_INPUTS = ("name", "born_day", "born_month", "born_year", "phone")
# Enough of a clinic to give urgent advice. The form carries it, for when the database does not answer.
CLINIC_DETAILS = ("name", "time_zone", "guideline", "emergency_number", "phone", "out_of_hours_number")
CONSENT_TEXT = _("I agree that %(clinic)s can keep and use my answers in this way, and contact me about them.")
CONSENT_TERMS = (
    _("Your answers and your result go into your record at %(clinic)s, where its staff can see them."),
    _("A computer works out your chance of diabetes. It cannot diagnose you. Only a blood test can do that."),
    _("The clinic may use your answers and later test results to make this check more accurate."),
    _("Nothing is stored until you press Send at the end. To change your mind later, tell the clinic."),
)


@dataclass
class Step:
    key: str
    questions: list[Question] = field(default_factory=list)
    errors: list[tuple[str, str, str]] = field(default_factory=list)  # input's ID, label, message

    @property
    def title(self) -> str:
        return TITLES[self.key]


def form_key(data: Mapping[str, str]) -> str:
    sent = data.get("key", "")
    return sent if re.fullmatch(r"[0-9a-f]{32}", sent) else secrets.token_hex(16)


def carried_clinic(data: Mapping[str, str]) -> Clinic:
    """It is signed, so that no other site can put its own phone number on the page."""
    try:
        return Clinic(**Signer(salt="clinic").unsign_object(data.get("clinic", "")))
    except BadSignature:
        return Clinic(name=gettext("Diabetes check"), time_zone="UTC")


def own_words(texts: Mapping[str, str]) -> tuple[str, list[str]]:
    """A clinic's text as its language and lines. It is shown in another language if it has none in this."""
    language = next((code for code in (get_language(), settings.LANGUAGE_CODE, *texts) if code and code in texts), "")
    return language, [line for line in texts.get(language, "").splitlines() if line.strip()]


class PhoneForm:
    def __init__(self, data: Mapping[str, str], clinic: Clinic, known: Patient | None = None) -> None:
        """Someone who is `known`, through a personal link, is not asked who they are."""
        self.data, self.clinic, self.known, self.key = data, clinic, known, form_key(data)
        self.identity = IdentityForm(data, clinic.today())
        self.identity.is_valid()
        self.born = known.date_of_birth if known else self.identity.cleaned_data.get("born")
        self.answers = Answers()
        self._everything = [
            Question(field, data, clinic) for field in SCREENING.fields if field.topic in TITLES and field.name != AGE
        ]
        self.steps = list(self._steps_that_apply())
        self.seen = set(data.get("seen", "").split()) & {question.name for question in self._everything}
        self.reviewing = bool(data.get("reviewing"))
        self.step, self.complete, self.show_errors = self.steps[0], False, False
        if data:
            self._move(data.get("step", ""), STAY if "switch" in data else data.get("go", "next"))
        if not self.show_errors:
            for question in self.step.questions:
                question.error = ""
            self.identity.errors.clear()

    @property
    def consent_terms(self) -> tuple[str, list[str]]:
        if self.clinic.consent_text:
            return own_words(self.clinic.consent_text)
        return str(get_language()), [gettext(line) % {"clinic": self.clinic.name} for line in CONSENT_TERMS]

    @property
    def privacy(self) -> tuple[str, list[str]]:
        return own_words(self.clinic.privacy_text)

    @property
    def agreed_to(self) -> str:
        return "\n".join([*self.consent_terms[1], *self.privacy[1], self.consent_text])

    @property
    def consent_text(self) -> str:
        return gettext(CONSENT_TEXT) % {"clinic": self.clinic.name}

    @property
    def progress(self) -> tuple[int, int] | None:
        counted = [step for step in self.steps if step.key not in (Topic.UNWELL, HELP)]
        return (counted.index(self.step) + 1, len(counted)) if self.step in counted else None

    @property
    def hidden(self) -> dict[str, str]:
        """Everything that is not on this page, even answers that no longer apply: they may apply again."""
        here = self.step
        carried = {"key": self.key, "step": here.key, "seen": " ".join(sorted(self.seen))}
        carried["clinic"] = Signer(salt="clinic").sign_object({n: getattr(self.clinic, n) for n in CLINIC_DETAILS})
        carried |= {"reviewing": "1"} if self.reviewing or here.key == CHECK else {}
        others = [*(IDENTITY_INPUTS if here.key != Topic.YOU else ()), *([CONSENT] if here.key != CONSENT else ())]
        others.append("pass")
        carried |= {name: self.data[name] for name in others if self.data.get(name)}
        for question in self._everything:
            carried |= {} if question in here.questions else question.inputs
        return carried

    @property
    def as_sent(self) -> dict[str, str]:
        """To be sent again unchanged, without the button that was pressed."""
        names = ["key", "seen", "reviewing", "pass", "clinic", CONSENT, *IDENTITY_INPUTS]
        names += [name for question in self._everything for name in question.inputs]
        return {"step": self.data.get("step", "")} | {name: self.data[name] for name in names if name in self.data}

    @property
    def summary(self) -> list[tuple[Step, list[tuple[str, str]]]]:
        def shown(question: Question) -> tuple[str, str]:
            value = self.answers.get(question.field.name)
            text = value.display(question.field, gettext) if value else gettext("Don't know")
            return gettext(question.field.label), text

        return [(step, [shown(question) for question in step.questions]) for step in self.steps if step.questions]

    def patient(self) -> Patient:
        """Without a personal link, a new one: typing someone's name must not reveal or alter their record."""
        who = self.identity.cleaned_data
        return self.known or Patient(clinic=self.clinic, name=who["name"], date_of_birth=self.born, phone=who["phone"])

    def _steps_that_apply(self) -> Iterator[Step]:
        """Each topic's questions depend on the answers before it."""
        asked: list[Question] = []
        for key in TITLES:
            step = Step(key, [q for q in self._everything if q.field.topic == key and self.answers.asks(q.field)])
            if step.questions:
                asked += step.questions
                self.answers = check(asked, today=self.identity.today, born=self.born).answers
            step.errors = list(self._errors(step))
            if step.questions or key in (CONSENT, CHECK) or (key == HELP and self.answers.yes("very_unwell")):
                yield step

    def _errors(self, step: Step) -> Iterator[tuple[str, str, str]]:
        if step.key == Topic.UNWELL and "very_unwell" not in self.answers:
            yield "id_very_unwell", "", gettext("Choose Yes or No.")
        if step.key == CONSENT and self.data.get(CONSENT) != "yes":
            yield "id_consent", "", gettext("Tick the box if you agree. If you do not, ask the clinic for other ways.")
        if step.key == Topic.YOU and not self.known:
            for name, messages in self.identity.errors.items():
                yield f"id_{name}", "", str(messages[0])
        yield from ((f"id_{q.name}", gettext(q.field.label), q.error) for q in step.questions if q.error)

    def _move(self, current: str, go: str) -> None:
        keys = [step.key for step in self.steps]
        here, last = keys.index(current) if current in keys else 0, len(keys) - 1
        self.seen |= {question.name for question in self.steps[here].questions}
        if go == STAY:
            wanted = here
        elif go == "back":
            wanted = max(here - 1, 0)
        elif go in keys:
            wanted = keys.index(go)
        elif go == "next" and not self.reviewing:
            wanted = min(here + 1, last)
        else:  # Sending, or returning from a change: only what is new is still asked.
            wanted = next((i for i, step in enumerate(self.steps) if self._is_new(step, current)), last)
        # Nobody gets past a step that has a problem.
        blocked = next((i for i, step in enumerate(self.steps[:wanted]) if step.errors), None)
        self.step = self.steps[wanted if blocked is None else blocked]
        self.show_errors = blocked is not None and (blocked == here or self.reviewing or go == "send")
        self.complete = go == "send" and self.step.key == CHECK

    def _is_new(self, step: Step, current: str) -> bool:
        if step.key == HELP:
            return current == Topic.UNWELL
        return any(question.name not in self.seen for question in step.questions)
