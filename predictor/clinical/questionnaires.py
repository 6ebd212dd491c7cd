"""Every questionnaire: `screening`, and the research ones that only staff see.

A research field has the name and the codes that its published file gives it.
"""

from dataclasses import replace
from typing import Any

from .catalogue import AGE, DIASTOLIC, FASTING, HBA1C, OGTT, SCREENING, SYSTOLIC, YES_NO
from .fields import Field, Label, Questionnaire, Topic, Unit
from .retraining import DONE
from .terms import Diagnosis

CLINICAL = SCREENING.by_name
FINGER_PRICK = CLINICAL["finger_prick"]


def number(name: str, label: str, topic: Topic, possible: tuple[float, float], *units: Unit, **more: Any) -> Field:
    return Field(name, label, topic, units=units, possible=possible, factor=name, bare=True, **more)


def choice(name: str, label: str, topic: Topic, hint: str = "", **more: Any) -> Field:
    return Field(name, label, topic, hint=hint, choices=more.pop("choices", YES_NO), factor=name, **more)


def like(clinical: str, name: str, **changes: Any) -> Field:
    """A clinical field under a published file's name."""
    return replace(CLINICAL[clinical], stem=name, factor=name, bare=True, stands_for=clinical, **changes)


def molar(
    name: str, label: str, possible: tuple[float, float], per_mg_dl: float, unit: str = "mmol", **more: Any
) -> Field:
    first = Unit(f"{unit}_l", {"mmol": "mmol/L", "umol": "µmol/L"}[unit])
    return number(name, label, Topic.LABS, possible, first, Unit("mg_dl", "mg/dL", per_mg_dl), **more)


def bmi(**more: Any) -> Field:
    return number("BMI", "BMI", Topic.BODY, (10, 150), Unit("kg_m2", "kg/m²"), **more)


DAYS = Unit("days", "days", singular="day")
AGE_BANDS = ["18 to 24", *(f"{age} to {age + 4}" for age in range(25, 80, 5)), "80 or over"]
HEALTH = CLINICAL["general_health"].choices
YES_OR_NO = dict.fromkeys(("0", "no", "n", "false"), Diagnosis.NONE)
YES_OR_NO |= dict.fromkeys(("1", "yes", "y", "true"), Diagnosis.DIABETES)
DIAGNOSED = Label("diabetes", YES_OR_NO)
ZERO = (0.0,)

# fmt: off
LIFESTYLE = Questionnaire(
    "lifestyle",
    (
        choice("HighBP", "Ever told: high blood pressure", Topic.HISTORY, stands_for="high_blood_pressure"),
        choice("HighChol", "Ever told: high cholesterol", Topic.HISTORY, stands_for="high_cholesterol"),
        choice("CholCheck", "Cholesterol checked in 5 years", Topic.HISTORY),
        bmi(),
        choice("Smoker", "Has smoked 100 cigarettes", Topic.LIFE, "In their whole life."),
        choice("Stroke", "Ever had a stroke", Topic.HISTORY),
        choice("HeartDiseaseorAttack", "Heart disease or attack", Topic.HISTORY, "Coronary heart disease, ever."),
        choice("PhysActivity", "Exercised in the last 30 days", Topic.LIFE, "Do not count work."),
        choice("AnyHealthcare", "Has health care cover", Topic.LIFE, "Insurance, a prepaid plan or a state scheme."),
        choice("GenHlth", "General health", Topic.LIFE, choices=HEALTH, ordered=True, stands_for="general_health",
               codes=dict(zip("12345", HEALTH, strict=True))),
        number("MentHlth", "Poor mental health", Topic.LIFE, (0, 30), DAYS, hint="Of the last 30 days."),
        number("PhysHlth", "Poor physical health", Topic.LIFE, (0, 30), DAYS, hint="Of the last 30 days."),
        like("sex", "Sex", codes={"0": "female", "1": "male"}),
        choice("Age", "Age", Topic.YOU, choices={str(code): band for code, band in enumerate(AGE_BANDS, 1)},
               ordered=True, required=True),
    ),
    title="Lifestyle survey",
    population="US adults who answered a telephone survey",
    predicts="having been told that they have diabetes",
    labels=(
        DIAGNOSED,
        Label("Diabetes_binary", YES_OR_NO),
        # The two-class files count prediabetes as no diabetes.
        Label("Diabetes_012", {"0": Diagnosis.NONE, "1": Diagnosis.NONE, "2": Diagnosis.DIABETES}),
    ),
    dropped=("Fruits", "Veggies", "HvyAlcoholConsump", "NoDocbcCost", "DiffWalk", "Education", "Income"),
)

# The aliases are OpenML's names.
PIMA = Questionnaire(
    "pima",
    (
        number("Pregnancies", "Times pregnant", Topic.HISTORY, (0, 30), Unit("times", "times", singular="time"),
               aliases=("preg",)),
        like(OGTT, "Glucose", label="Two-hour OGTT glucose", blanks=ZERO, aliases=("plas",)),
        like(DIASTOLIC, "BloodPressure", blanks=ZERO, aliases=("pres",)),
        number("SkinThickness", "Triceps skinfold", Topic.BODY, (2, 100), Unit("mm", "mm"),
               blanks=ZERO, aliases=("skin",)),
        number("Insulin", "Two-hour insulin", Topic.LABS, (1, 3000), Unit("uu_ml", "µU/mL"),
               blanks=ZERO, aliases=("insu",)),
        bmi(blanks=ZERO, aliases=("mass",)),
        number("DiabetesPedigreeFunction", "Diabetes pedigree", Topic.HISTORY, (0, 3), Unit("points", "points"),
               hint="The study's score for diabetes in relatives, usually 0.1 to 1.2. Leave it empty if not known.",
               aliases=("pedi",)),
        like(AGE, "Age"),
        FINGER_PRICK,
    ),
    title="Pima study",
    population="women aged 21 or more from one Native American community in Arizona",
    predicts="developing diabetes within five years",
    labels=(
        DIAGNOSED,
        Label("Outcome", YES_OR_NO),
        Label("class", YES_OR_NO | {"tested_negative": Diagnosis.NONE, "tested_positive": Diagnosis.DIABETES}),
    ),
)

# The blanks are values in the published file that nobody alive has.
LAB_PANEL = Questionnaire(
    "lab_panel",
    (
        like("sex", "Gender"),
        like(AGE, "AGE"),
        molar("Urea", "Urea", (0.2, 100), 0.1665, hint="For BUN in mg/dL, multiply by 2.14."),
        molar("Cr", "Creatinine", (5, 2700), 88.4, "umol"),
        like(HBA1C, "HbA1c", blanks=(0.9,)),
        molar("Chol", "Total cholesterol", (0.5, 39), 0.02586, blanks=ZERO),
        molar("TG", "Triglycerides", (0.05, 30), 0.01129),
        molar("HDL", "HDL cholesterol", (0.05, 10), 0.02586),
        molar("LDL", "LDL cholesterol", (0.05, 25), 0.02586),
        molar("VLDL", "VLDL cholesterol", (0.02, 40), 0.02586),
        bmi(),
        FINGER_PRICK,
    ),
    title="Laboratory panel",
    population="hospital patients in Iraq, of whom 84 % had diabetes",
    predicts="being classed as having diabetes by that hospital",
    labels=(
        Label("CLASS", {"n": Diagnosis.NONE, "p": Diagnosis.PREDIABETES, "y": Diagnosis.DIABETES}),
    ),
    dropped=("No_Pation",),
    telling=("Urea", "Cr", "Chol", "TG", "HDL", "LDL", "VLDL"),  # the file repeats samples with another age or BMI
)

CHECKUP = Questionnaire(
    "checkup",
    (
        CLINICAL[AGE],
        *(CLINICAL[name] for name in ("pulse_bpm", SYSTOLIC, DIASTOLIC, "height_cm", "weight_kg")),
        replace(CLINICAL[FASTING], factor=FASTING, required=True),
        CLINICAL["waist_cm"],
        replace(CLINICAL["hdl_mg_dl"], stem="ldl", label="LDL cholesterol", possible=(2, 1000), factor="ldl_mg_dl",
                units=tuple(replace(unit, loinc="") for unit in CLINICAL["hdl_mg_dl"].units)),
        replace(CLINICAL["hdl_mg_dl"], factor="hdl_mg_dl"),
        FINGER_PRICK,
    ),
    title="Physical check-up",
    population="US adults examined after an overnight fast",
    predicts="having a diagnosis of diabetes, or an HbA1c from 6.5 %",
    labels=(DIAGNOSED, Label("known_diabetes", YES_OR_NO)),
)
# fmt: on

RESEARCH = {one.name: one for one in (LIFESTYLE, PIMA, LAB_PANEL, CHECKUP)}
QUESTIONNAIRES = {SCREENING.name: SCREENING} | RESEARCH


def trained_on(about: dict[str, Any]) -> str:
    """Whom a model learned from, in a sentence or two."""
    trainings = [*about["earlier"], about["trained_on"]]
    first, later = trainings[0], trainings[1:]
    questionnaire = QUESTIONNAIRES[about["questionnaire"]]
    who = f"{questionnaire.population} ({first['source']})" if first.get("public") else f"people in {first['source']}"
    steps = [f"{DONE[step['depth']]} on {step['people']:,} people in {step['source']}" for step in later]
    return f"It was trained on {first['people']:,} {who}." + (f" It was then {', then '.join(steps)}." if steps else "")
