"""The audit trail, and a patient's rights."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
