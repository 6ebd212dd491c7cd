"""Inviting, changing and removing staff."""

from contextlib import suppress
from uuid import UUID

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from predictor.actions import accounts, credentials, mail
from predictor.forms.accounts import JoinForm, StaffForm
from predictor.models import User

from .access import StaffRequest, administrators_only, posted, recently_signed_in, site_address


@administrators_only
@recently_signed_in
def invite(request: StaffRequest) -> HttpResponse:
    form = StaffForm(posted(request), request.user)
    if form.is_valid():
        user = accounts.add_staff(user=form.save(commit=False), clinics=form.cleaned_data["works_in"], by=request.user)
        return _invited(request, user)
    return render(request, "staff/staff_form.html", {"title": "Invite staff", "form": form, "button": "Invite"})


@administrators_only
@recently_signed_in
def change(request: StaffRequest, user_id: UUID) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    if person != request.user and "remove" in request.POST:
        accounts.remove_staff(user=person, by=request.user)
        messages.success(request, f"Removed {person}. What they recorded stays, and their patients are unassigned.")
        return redirect("clinics")
    if person != request.user and "again" in request.POST:
        return _invited(request, person)
    if person != request.user and "clear" in request.POST:
        credentials.clear_second_factor(user=person, by=request.user)
        messages.success(request, f"Cleared the second factor of {person}.")
        return redirect("clinics")
    form = StaffForm(posted(request), request.user, person)
    if form.is_valid():
        accounts.change_staff(user=form.save(commit=False), clinics=form.cleaned_data["works_in"], by=request.user)
        if not person.is_active:
            return _invited(request, person)
        messages.success(request, f"Saved {person}.")
        return redirect("clinics")
    button = "Save" if person.is_active else "Invite them back"
    context = {"title": "Change a member of staff", "form": form, "button": button, "person": person}
    return render(request, "staff/staff_form.html", context)


def _invited(request: StaffRequest, user: User) -> HttpResponse:
    address, emailed = site_address(request) + accounts.invite(user=user, by=request.user), False
    if settings.MAIL_IS_SET_UP and user.email:
        body = f"Your username is {user}. Choose your password within three days:\n\n{address}"
        with suppress(OSError):  # the page says so, and shows the link
            mail.send([user.email], "Your account for the diabetes check", body)
            emailed = True
    context = {"person": user, "address": address, "emailed": emailed, "mail": settings.MAIL_IS_SET_UP}
    return render(request, "staff/invited.html", context)


@login_not_required
def join(request: HttpRequest, user_id: UUID, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if not user or not credentials.may_choose_a_password(user, token):
        return render(request, "staff/join_ended.html", status=410)
    form = JoinForm(user, posted(request))
    if form.is_valid():
        accounts.set_password(user=user, password=form.cleaned_data["new_password1"])
        logout(request)
        return perform_login(request, user)  # which asks for their second factor, if they have one
    context = {"title": "Choose your password", "intro": f"Your username is {user}.", "form": form, "button": "Save"}
    return render(request, "staff/simple_form.html", context)
