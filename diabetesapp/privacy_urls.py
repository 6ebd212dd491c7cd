"""The audit trail, and a patient's rights."""

from django.urls import path

from predictor.views import audit, rights

urlpatterns = [
    path("audit/", audit.trail, name="audit"),
    path("patients/<uuid:patient_id>/export/", rights.export, name="export_patient"),
    path("patients/<uuid:patient_id>/erase/", rights.erase, name="erase"),
]
