"""Everything held on one person, as a zip with a page to read and the same in JSON."""

import io
import json
from collections.abc import Iterable
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, Q
from django.template.loader import render_to_string
from django.utils import timezone

from predictor.clinical.answers import Answers
from predictor.clinical.follow_up import REASONS
from predictor.models import (
    Assessment,
    AuditEntry,
    Duplicate,
    Import,
    Patient,
    PersonalLink,
    RejectedRow,
    ResultLink,
    User,
)

from . import traces
from .audit import audit

FORMAT = 1
# Every other column is given out. These open a link, or point to someone else's record.
WITHHELD: dict[type[Model], set[str]] = {
    Assessment: {"request_key", "request_digest"},
    ResultLink: {"id", "browser_key"},
    PersonalLink: {"id"},
    Duplicate: {"earlier", "later"},
}


def everything(*, patient: Patient, by: User) -> bytes:
    audit(by, "exported everything held on a patient", patient)
    held = _gather(patient)
    with timezone.override(patient.clinic.time_zone):
        page = render_to_string("privacy/record.html", _for_reading(patient, held))
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("record.html", page)
        archive.writestr("record.json", json.dumps(held, cls=_Encoder, indent=1, ensure_ascii=False))
    return content.getvalue()


def _gather(patient: Patient) -> dict[str, Any]:
    records = [patient, *patient.aliases.order_by("created_at")]
    assessments = list(patient.assessments.select_related("result").order_by("created_at", "number"))
    entries = list(patient.entries.select_related("created_by", "in_error_by").order_by("created_at"))
    trail = list(AuditEntry.objects.about([one.pk for one in records]).order_by("at", "pk"))
    person, jobs = traces.Traces(records), Import.objects.filter(clinic=patient.clinic_id)
    staff = {patient.assignee_id, *(one.user_id for one in trail), *(one.acknowledged_by_id for one in assessments)}
    staff |= {pk for one in (*assessments, *entries) for pk in (one.created_by_id, one.in_error_by_id)}
    return {
        "format": FORMAT,
        "exported_at": timezone.now(),
        "clinic": {"id": patient.clinic_id, "name": patient.clinic.name, "time_zone": patient.clinic.time_zone},
        "patient": patient,
        "merged_records": records[1:],
        "assessments": assessments,
        "entries": entries,
        "result_links": list(ResultLink.objects.filter(assessment__patient=patient).order_by("created_at")),
        "personal_links": list(PersonalLink.objects.filter(patient__in=records).order_by("created_at")),
        "likely_duplicates": list(Duplicate.objects.filter(Q(earlier__in=records) | Q(later__in=records))),
        "rejected_rows": [row for row, holds in traces.rejected_rows(jobs) if person.is_surely(row, holds)],
        "audit_trail": trail,
        "staff": {
            str(pk): name for pk, name in User.objects.filter(pk__in=filter(None, staff)).values_list("pk", "username")
        },
    }


class _Encoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        if not isinstance(o, Model):
            return super().default(o)
        withheld = WITHHELD.get(type(o), ())
        row = {one.name: getattr(o, one.attname) for one in o._meta.concrete_fields if one.name not in withheld}
        if isinstance(o, Assessment):
            row["result"] = o.result
        elif isinstance(o, RejectedRow):
            row["headings"] = o.job.headings
        return row


def _for_reading(patient: Patient, held: dict[str, Any]) -> dict[str, Any]:
    return held | {
        "records": [patient, *held["merged_records"]],
        "links": [("To a result", held["result_links"]), ("To the form", held["personal_links"])],
        "assessments": [
            {
                "assessment": one,
                "outcome": one.result.outcome,
                "reasons": [REASONS[rule].reason for rule in one.result.outcome.rules],
                "entered": _values(one, one.brought),
                "inherited": _values(one, Answers({n: v for n, v in one.answers.items() if n not in one.brought})),
            }
            for one in held["assessments"]
        ],
        "rejected_rows": [(row, zip(row.job.headings, row.cells, strict=False)) for row in held["rejected_rows"]],
        "audit_trail": [(one, held["staff"].get(str(one.user_id))) for one in held["audit_trail"]],
    }


def _values(assessment: Assessment, answers: Answers) -> Iterable[dict[str, Any]]:
    given = ((field, answers[field.name]) for field in assessment.form.fields if field.name in answers)
    return [{"label": field.label, "shown": value.display(field), "at": value.at} for field, value in given]
