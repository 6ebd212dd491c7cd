"""The patient's row: its lock, and the one function that writes what lists read."""

from collections.abc import Collection, Iterable
from datetime import date
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from predictor.clinical import labels, sampling, traits
from predictor.clinical.events import Assessed
from predictor.clinical.follow_up import REASONS
from predictor.clinical.funnel import journey
from predictor.clinical.outcome import Outcome, band_of
from predictor.clinical.progress import Progress, follow
from predictor.clinical.reading import number_key
from predictor.clinical.terms import Glycaemia, Path, Urgency
from predictor.clinical.urgency import RULES
from predictor.models import Assessment, Clinic, Patient, Status, places, search
from predictor.models.bulk import Rows
from predictor.models.jobs import OPEN
from predictor.models.patients import MERGED, RESEARCH_ONLY

from . import duplicates, jobs, story
from .casenotes import Casenotes

DECIDING = ("step", "wait_until", "due", "urgency_rank", "alert_rank")  # a patient's tier
LONGEST_SEARCH_TEXT = 2000  # PostgreSQL's limit for a row of an index is not far above this
BATCH = 500


def lock(patient_id: UUID) -> Patient:
    """Writes for one patient take turns. Every one of them takes this lock first, which follows a merge."""
    patient = Patient.objects.select_for_update(of=["self"]).select_related("clinic").get(pk=patient_id)
    return lock(patient.merged_into_id) if patient.merged_into_id else patient


def lock_all(patient_ids: Collection[UUID]) -> list[Patient]:
    """In the order that a merge takes them. Anyone who has been erased is left out."""
    found = Patient.objects.select_for_update(of=["self"]).select_related("clinic").filter(pk__in=patient_ids)
    current = (lock(one.merged_into_id) if one.merged_into_id else one for one in found.order_by("pk"))
    return list(dict.fromkeys(current))


def refresh_results(some: list[Patient]) -> None:
    """As `refresh` does, for many at once whose details have not changed."""
    for record in Casenotes.of_each(some).values():
        work_out(record)
    Rows(some, on_conflict="replace").write()


def refresh(patient: Patient) -> None:
    """Bring the columns that lists read into line with all that has happened to the patient."""
    store(Casenotes.of(patient))


def store(record: Casenotes) -> None:
    """`refresh`, for a caller who holds the whole record. A new patient's row may follow the rows that point to it."""
    patient = record.patient
    is_new, first_time, identity = patient._state.adding, patient.moved_at is None, patient.search_text
    work_out(record)
    index(record)
    patient.save(force_insert=is_new)
    if is_new:
        duplicates.offer(patient)
    elif first_time or patient.search_text != identity:
        duplicates.look_for(patient)


def work_out(record: Casenotes) -> None:
    """It reads and writes no table."""
    patient, every, standing = record.patient, record.assessments, record.standing
    before = (patient.place, patient.step, patient.ended)
    events = story.of(patient, [one for one in every if not one.form.research], record.entries)

    _set_result(patient, standing[-1] if standing else None)
    if not standing and any(not one.in_error_at for one in every):
        patient.path = RESEARCH_ONLY
    patient.alert_rank = max((one.alert_rank for one in standing if one.rings), default=0)
    _set_follow_up(patient, follow(events))
    for name, value in vars(journey([event for event in events if isinstance(event, Assessed)])).items():
        setattr(patient, name, value)
    _set_lesson(patient, standing)
    diagnoses = (one for one in standing if one.source == Assessment.Source.DIAGNOSIS)
    patient.diagnosed_on = next((patient.clinic.local(one.created_at).date() for one in diagnoses), None)
    if patient.moved_at is None or before != (patient.place, patient.step, patient.ended):
        patient.moved_at = timezone.now()
    patient.revision += 1


def index(record: Casenotes) -> None:
    """What a search finds them by."""
    patient = record.patient
    aliases = patient.aliases.all() if any(entry.merged_id for entry in record.entries) else []
    patient.search_text = "" if patient.merged_into_id else search.text(patient, *aliases)[:LONGEST_SEARCH_TEXT]
    patient.name_key = search.name_key(patient.name)[:LONGEST_SEARCH_TEXT]
    patient.number_key = number_key(patient.record_number)


def catch_up(clinics: Iterable[Clinic]) -> None:
    """Move those whom the calendar has moved. Lists call it before they read, so it needs no worker."""
    days = {clinic.pk: clinic.today() for clinic in clinics}
    behind = Q(*(Q(place_until__lte=day, clinic=pk) for pk, day in days.items()), _connector=Q.OR)
    while days and Patient.objects.filter(behind).exists():
        with transaction.atomic():
            # A row that is locked is being refreshed, or caught up by someone else.
            rows = Patient.objects.filter(behind).select_for_update(skip_locked=True)
            alike: dict[places.Standing, list[UUID]] = {}
            for pk, clinic, *deciding in rows.values_list("pk", "clinic", *DECIDING)[:BATCH]:
                alike.setdefault(places.standing(days[clinic], *deciding), []).append(pk)
            for now, some in alike.items():
                place = now.tier * places.PER_TIER + F("priority")
                moving = Patient.objects.filter(pk__in=some)
                moving.exclude(place=place).update(moved_at=timezone.now())
                moving.update(place=place, is_overdue=now.overdue, place_until=now.until)
        if sum(map(len, alike.values())) < BATCH:
            break
        jobs.let_others_write()


def refresh_after_upgrade() -> None:
    """A migration that changes these columns empties `moved_at`, and leaves the working out to this."""
    for patient_id in list(Patient.objects.filter(moved_at=None).values_list("pk", flat=True)):
        with transaction.atomic():
            refresh(lock(patient_id))


def _set_result(patient: Patient, latest: Assessment | None) -> None:
    outcome: Outcome | None = latest.result.outcome if latest else None
    grade = outcome.prediction.grade if outcome else None
    # Until the new chance is in, the last one keeps their place on the list.
    patient.scoring = "" if not latest else Status.DONE if latest.result.model_id else latest.result.status
    if not (latest and patient.scoring in OPEN and latest.answers.path is Path.SCREENING):
        patient.p_diabetes = outcome.prediction.p_diabetes if outcome else None
    patient.band = band_of(patient.p_diabetes) or ""
    patient.path = outcome.findings.path if outcome else ""
    patient.glycaemia = (outcome.findings.glycaemia or "") if outcome else ""
    patient.severity, patient.severity_basis = (grade.severity, grade.basis) if grade else ("", "")


def _set_lesson(patient: Patient, standing: list[Assessment]) -> None:
    lesson = labels.lesson([one.visit for one in standing])
    first = lesson.first if lesson else None
    patient.found = labels.label(first.answers) is Glycaemia.DIABETES if first else None
    patient.finds, patient.found_at = (sampling.finds(first.answers), first.entered) if first else (1, None)
    patient.stratum, patient.traits, patient.labelled_rows = None, 0, 0
    patient.chance_before = patient.model_before = None
    if lesson:
        result = standing[lesson.screened_at].result
        patient.stratum = sampling.stratum(lesson.screened, result.outcome.band)
        patient.traits, patient.labelled_rows = traits.as_bits(lesson.screened), len(lesson.rows)
        if (chance := result.outcome.prediction.p_diabetes) is not None and (not first or first.foreseen):
            patient.chance_before, patient.model_before = chance, result.model_id


def _set_follow_up(patient: Patient, progress: Progress) -> None:
    if patient.alert_rank:
        progress.ended = None  # an urgent result is shown to someone, whatever was recorded before it
    patient.step, (patient.wait_until, patient.due) = progress.step, progress.dates
    if patient.alert_rank:
        patient.wait_until = date.min
    patient.ended = MERGED if patient.merged_into_id else progress.ended.outcome if progress.ended else ""
    patient.last_contact = progress.last_contact or ""
    patient.urgency_rank, patient.top_rule = progress.urgency.rank, progress.reason
    patient.rule_is_earlier = progress.reason in RULES and progress.reason not in progress.given
    patient.needs_a_test = progress.needs_a_test
    urgency = REASONS[progress.reason].urgency if progress.reason else Urgency.NONE
    patient.priority = places.priority(max(urgency, patient.alert or urgency, key=lambda u: u.rank), patient.p_diabetes)
    now = places.standing(patient.clinic.today(), *(getattr(patient, name) for name in DECIDING))
    patient.place = now.tier * places.PER_TIER + patient.priority
    patient.is_overdue, patient.place_until = now.overdue, now.until
