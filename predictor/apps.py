from importlib import import_module

from django.apps import AppConfig


class PredictorConfig(AppConfig):
    name = "predictor"

    def ready(self) -> None:
        import_module("predictor.views.account_events")  # connects its receivers
