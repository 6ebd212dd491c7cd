"""Signing in, and one's own account. There is no signing up."""

from allauth.account import views as account
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from django.urls import path

from predictor.views import alerts, own_account, staff_accounts

urlpatterns = [
    path("join/<uuid:user_id>/<str:token>/", staff_accounts.join, name="join"),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/login/code/", own_account.enter_a_code, name="mfa_authenticate"),
    path("accounts/login/alerts/", alerts.after_sign_out, name="signed_out_alerts"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/forgot/", own_account.forgot_password, name="forgot_password"),
    path("accounts/", own_account.account, name="mfa_index"),
    path("accounts/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("accounts/password/", account.password_change, name="account_change_password"),
    path("accounts/app/", totp.activate_totp, name="mfa_activate_totp"),
    path("accounts/app/remove/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("accounts/codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("accounts/codes/new/", codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
]
