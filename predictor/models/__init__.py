"""Tables and their scoped queries. Every write goes through `predictor.actions`."""

from .allowances import Allowance
from .assessments import Assessment, Result
from .audit import AuditEntry
from .clinics import Clinic, Membership, User
from .entries import Entry
from .imports import Import, ImportPart, RejectedRow
from .jobs import Job, Status
from .links import Link, PersonalLink, ResultLink
from .patients import Duplicate, Patient
from .trained_models import Comparison, TrainedModel
from .training import TrainingRun, Upload
from .workers import Worker

__all__ = [
    "Allowance", "Assessment", "AuditEntry", "Clinic", "Comparison", "Duplicate", "Entry", "Import", "ImportPart",
    "Job", "Link", "Membership", "Patient", "PersonalLink", "RejectedRow", "Result", "ResultLink", "Status",
    "TrainedModel", "TrainingRun", "Upload", "User", "Worker",
]  # fmt: skip
