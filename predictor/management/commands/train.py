from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management import CommandError

from diabetesapp import database
from predictor import installed
from predictor.actions import patients, trained_models
from predictor.clinical.retraining import PUBLIC_IS_FOR_AFRESH, Depth
from predictor.management import figures
from predictor.management.options import CANNOT_READ, DataCommand
from predictor.ml.progress import Progress
from predictor.views.tags import word

if TYPE_CHECKING:
    from predictor.ml.bench import Trial
    from predictor.ml.retraining import Plan

YEARS = "2001-2016"


class Command(DataCommand):
    help = "Train a model, or fit the active one to your own data. Without --out it is stored as a candidate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--depth", choices=[one.value for one in Depth], default=Depth.AFRESH.value)
        parser.add_argument("--clinic", action="store_true", help="use the assessments that have a blood result")
        parser.add_argument("--data", type=Path, metavar="FILE", help="use these labelled people")
        parser.add_argument("--public", action="store_true", help="use the public data as well as --clinic or --data")
        parser.add_argument("--years", help=f"use these NHANES cycles (default: {YEARS})")
        parser.add_argument("--recipe", choices=installed.RECIPES, help="default: the shipped model's")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--out", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        if out := options["out"]:
            self.check_writable(out)
        plan = self._plan(options)

        from predictor.ml import retraining
        from predictor.ml.loading import load

        name, afresh = plan.questionnaire.name, plan.depth is Depth.AFRESH
        active = load(installed.shipped(name).read_bytes()) if afresh else self.load_model(options | {"model": None})
        model, trial = retraining.make(plan, active, Progress(self._show_progress))
        content, about = model.to_bytes(), model.about
        if out:
            out.write_bytes(content)
        ending = [f"Saved {out}."] if out else self._store(content, trial, plan)
        self.stdout.write(f"Measured on {about['held_out']['on']}, before those rows joined the final fit:\n\n")
        self.stdout.write(figures.as_text(about["held_out"], about.get("logistic")) + "\n\n" + "\n".join(ending))

    def _plan(self, options: dict[str, Any]) -> Plan:
        questionnaire, depth = self.questionnaire(options), Depth(options["depth"])
        named = options["clinic"] or options["data"]
        public = options["public"] or options["years"] or (not named and depth is Depth.AFRESH)
        clinic = options["clinic"] or not (named or public)
        for wrong, message in (
            (not 0 <= options["seed"] < 2**32, "The seed must be from 0 to 4294967295."),
            (
                clinic and questionnaire.research,
                "Assessments train only `screening`. Give a labelled file with --data.",
            ),
            (public and depth is not Depth.AFRESH, PUBLIC_IS_FOR_AFRESH),
            (options["recipe"] and depth is not Depth.AFRESH, "This depth keeps the active model's recipe."),
        ):
            if wrong:
                raise CommandError(message, returncode=CANNOT_READ)
        cycles, file = self.cycles(options, YEARS), self.read_labelled(options)

        from predictor.ml.retraining import Plan
        from predictor.tasks import clinic_data

        if clinic:
            self._bring_up_to_date()
        recipe = options["recipe"] or installed.USUAL_RECIPE[questionnaire.name]
        own, folder = clinic_data.read() if clinic else None, settings.DATASETS if public else None
        return Plan(questionnaire, depth, recipe, options["seed"], own, file, folder, cycles)

    def _bring_up_to_date(self) -> None:
        database.migrate()
        patients.refresh_after_upgrade()

    def _store(self, content: bytes, trial: Trial | None, plan: Plan) -> list[str]:
        from predictor.ml.loading import load
        from predictor.ml.model_file import read_metadata
        from predictor.tasks import clinic_data, stored_models

        self._bring_up_to_date()
        active = stored_models.active(plan.questionnaire.name)
        report = clinic_data.compare(load(content), load(bytes(active.file)), trial, plan.clinic)
        metadata = read_metadata(content)
        stored = trained_models.store_compared(content=content, metadata=metadata, against=active, report=report)
        if not (comparison := stored.comparison()):
            return [f"It is the same as the active model, {stored}."]
        lines = [f"Beside {active}: {word(comparison.verdict).lower()}."]
        if comparison.refusal and not stored.form.research:
            lines.append(f"It cannot be activated. {comparison.refusal}")
        else:
            lines += [words for _, words in comparison.report["findings"]]
        return [*lines, f"Stored {stored} as a candidate. The active model is unchanged."]

    def _show_progress(self, stage: str, done: float, losses: Sequence[float]) -> None:
        if self.stderr.isatty():
            self.note(f"{done:4.0%} {stage:40}", ending="\r")
