"""Every URL. A view needs a login unless it is marked `login_not_required`."""

from allauth.account import views as account
from django.urls import path

from predictor.api import assessments as api
from predictor.api import training as training_api
from predictor.views import (
    administration,
    first_run,
    model_card,
    patient_form,
    patient_result,
    record,
    training,
    worklist,
)

urlpatterns = [
    # Patients
    path("check/<slug:code>/", patient_form.phone_form, name="phone_form"),
    path("result/<uuid:link_id>/", patient_result.result, name="result"),
    path("result/<uuid:link_id>/finish/", patient_result.finish, name="finish"),
    path("finished/", patient_result.finished, name="finished"),
    # Clinicians
    path("", worklist.worklist, name="worklist"),
    path("patients/<uuid:patient_id>/", record.patient, name="patient"),
    path("patients/<uuid:patient_id>/add/", record.add_results, name="add_results"),
    path("patients/<uuid:patient_id>/research/<slug:questionnaire>/", record.add_research, name="add_research"),
    path("assessments/<uuid:assessment_id>/", record.assessment, name="assessment"),
    path("assessments/<uuid:assessment_id>/acknowledge/", record.acknowledge, name="acknowledge"),
    path("assessments/<uuid:assessment_id>/in-error/", record.mark_in_error, name="mark_in_error"),
    path("assessments/<uuid:assessment_id>/link/", record.share, name="share"),
    path("assessments/<uuid:assessment_id>/link/revoke/", record.revoke, name="revoke"),
    path("model-card/", model_card.active, name="active_card"),
    path("models/<uuid:model_id>/card/", model_card.one, name="model_card"),
    # Administrators
    path("setup/<str:token>/", first_run.setup, name="setup"),
    path("models/", training.models, name="models"),
    path("models/retrain/", training.retrain, name="retrain"),
    path("models/<uuid:model_id>/activate/", training.activate, name="activate"),
    path("clinics/", administration.clinics, name="clinics"),
    path("clinics/add/", administration.add_clinic, name="add_clinic"),
    path("clinics/<uuid:clinic_id>/", administration.change_clinic, name="change_clinic"),
    path("clinics/add-staff/", administration.add_staff, name="add_staff"),
    # Signing in. There is no signing up.
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/password/", account.password_change, name="account_change_password"),
    # Scripts
    path("api/v1/assessments/", api.Assessments.as_view(), name="api_assessments"),
    path("api/v1/assessments/<uuid:assessment_id>/", api.OneAssessment.as_view(), name="api_assessment"),
    path("api/v1/assessments/<uuid:assessment_id>/chart.svg", api.Chart.as_view(), name="api_chart"),
    path("api/v1/training-runs/", training_api.Runs.as_view(), name="api_runs"),
    path("api/v1/training-runs/<uuid:run_id>/", training_api.OneRun.as_view(), name="api_run"),
    path("api/v1/models/", training_api.Models.as_view(), name="api_models"),
    path("api/v1/models/<uuid:model_id>/activate/", training_api.Activate.as_view(), name="api_activate"),
]
