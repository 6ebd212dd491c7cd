from django import forms

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.installed import RECIPES, USUAL_RECIPE


class TrainingForm(forms.Form):
    """The page's and the API's. Left empty, it means `screening` with the recipe of its shipped model."""

    questionnaire = forms.ChoiceField(
        choices={name: one.title + " (research)" * one.research for name, one in QUESTIONNAIRES.items()}, required=False
    )
    recipe = forms.ChoiceField(
        choices={"": "As in the shipped model"} | {name: name for name in RECIPES}, required=False
    )

    def clean(self) -> dict[str, str]:
        questionnaire = self.cleaned_data.get("questionnaire") or SCREENING.name
        return {
            "questionnaire": questionnaire,
            "recipe": self.cleaned_data.get("recipe") or USUAL_RECIPE[questionnaire],
        }
