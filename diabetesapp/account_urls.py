"""Signing in, and one's own account. There is no signing up."""

from allauth.account import views as account
from django.urls import path

from predictor.views import staff_accounts

urlpatterns = [
    path("join/<uuid:user_id>/<str:token>/", staff_accounts.join, name="join"),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/inactive/", account.account_inactive, name="account_inactive"),
    path("accounts/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("accounts/password/", account.password_change, name="account_change_password"),
]
