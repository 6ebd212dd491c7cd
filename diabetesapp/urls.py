"""Every URL. A view needs a login unless it is marked `login_not_required`."""

from allauth.account import views as account
from django.urls import path

from predictor.api import assessments as api
from predictor.views import administration, first_run, model_card, patient_form, patient_result, record, worklist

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
    path("assessments/<uuid:assessment_id>/", record.assessment, name="assessment"),
    path("assessments/<uuid:assessment_id>/acknowledge/", record.acknowledge, name="acknowledge"),
    path("assessments/<uuid:assessment_id>/in-error/", record.mark_in_error, name="mark_in_error"),
    path("assessments/<uuid:assessment_id>/link/", record.share, name="share"),
    path("assessments/<uuid:assessment_id>/link/revoke/", record.revoke, name="revoke"),
    path("model-card/", model_card.active, name="active_card"),
    path("models/<uuid:model_id>/card/", model_card.one, name="model_card"),
    # Administrators
    path("setup/<str:token>/", first_run.setup, name="setup"),
    path("models/", administration.models, name="models"),
    path("models/retrain/", administration.retrain, name="retrain"),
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
]
