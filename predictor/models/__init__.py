"""Tables and their scoped queries. Every write goes through `predictor.actions`."""

from .assessments import Assessment, Result, ResultLink
from .audit import AuditEntry
from .clinics import Clinic, Membership, User
from .jobs import Job, Status
from .patients import Patient
from .training import TrainedModel, TrainingRun

__all__ = [
    "Assessment", "AuditEntry", "Clinic", "Job", "Membership", "Patient", "Result", "ResultLink", "Status",
    "TrainedModel", "TrainingRun", "User",
]  # fmt: skip
