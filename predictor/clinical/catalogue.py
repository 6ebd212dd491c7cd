"""The field catalogue. It drives the forms, the API, files, model input and explanations."""

from datetime import timedelta
from typing import Any

from .fields import Field, Questionnaire, Topic, Unit
from .terms import Path
from .text import _

DAY, FORTNIGHT, QUARTER, NINE_MONTHS = (timedelta(days=days) for days in (1, 14, 90, 274))
SCREENED = frozenset({Path.SCREENING})
GRADED = frozenset({Path.SCREENING, Path.KNOWN_DIABETES})
YES_NO = {"yes": _("Yes"), "no": _("No")}
INCH, POUND = 2.54, 0.45359237

POUNDS = (Unit("lb", "lb", POUND, ucum="[lb_av]"), Unit("st_lb", _("st and lb"), POUND, parts=("st", "lb", 14)))


def yes_no(stem: str, label: str, topic: Topic, question: str = "", **more: Any) -> Field:
    return Field(stem, label, topic, question, choices=YES_NO, **more)


def measured(stem: str, label: str, topic: Topic, possible: tuple[float, float], *units: Unit, **more: Any) -> Field:
    return Field(stem, label, topic, units=units, possible=possible, holds=more.pop("holds", QUARTER), **more)


def mg_dl(loinc: str, molar_loinc: str, per_mg_dl: float, molar: str = "mmol") -> tuple[Unit, Unit]:
    label = {"mmol": "mmol/L", "umol": "µmol/L"}[molar]
    return Unit("mg_dl", "mg/dL", loinc=loinc), Unit(
        f"{molar}_l", label, 1 / per_mg_dl, loinc=molar_loinc, ucum=f"{molar}/L"
    )


def glucose(stem: str, label: str, topic: Topic, loinc: tuple[str, str], **more: Any) -> Field:
    return measured(stem, label, topic, (10, 2000), *mg_dl(*loinc, 1 / 18.016), **more)


def enzyme(stem: str, loinc: str) -> Field:
    return measured(stem, stem.upper(), Topic.LABS, (1, 10000), Unit("u_l", "U/L", loinc=loinc), factor="liver")


# fmt: off
ON_THE_PHONE = (
    yes_no("very_unwell", _("Very unwell now"), Topic.UNWELL,
           _("Do you have any of these right now?"), holds=DAY),
    Field("age", _("Age"), Topic.YOU, units=(Unit("years", _("years"), loinc="30525-0", ucum="a"),), possible=(0, 120),
          required=True, factor="age"),
    Field("sex", _("Sex at birth"), Topic.YOU, _("What was your sex at birth?"),
          choices={"female": _("Female"), "male": _("Male")}, required=True),

    yes_no("known_diabetes", _("Already has diabetes"), Topic.SITUATION,
           _("Has a doctor or nurse told you that you have diabetes?"),
           hint=_("Do not count prediabetes, or diabetes that you only had while pregnant.")),
    yes_no("pregnant", _("Pregnant"), Topic.SITUATION, _("Are you pregnant?"),
           holds=NINE_MONTHS, female_only=True),

    yes_no("thirst_or_frequent_urination", _("New thirst or passing more urine"), Topic.SYMPTOMS,
           _("Have you become very thirsty, or started to pee much more often?"), holds=FORTNIGHT),
    yes_no("unintended_weight_loss", _("Weight lost without trying"), Topic.SYMPTOMS,
           _("Have you lost weight without trying?"), holds=FORTNIGHT),

    Field("height", _("Height"), Topic.BODY, _("How tall are you?"),
          units=(Unit("cm", "cm", loinc="8302-2"), Unit("m", "m", 100, on_forms=False),
                 Unit("in", "in", INCH, on_forms=False, ucum="[in_i]"),
                 Unit("ft_in", _("ft and in"), INCH, parts=("ft", "in", 12))),
          possible=(50, 250), required=True, factor="body_size"),
    Field("weight", _("Weight"), Topic.BODY, _("How much do you weigh?"),
          units=(Unit("kg", "kg", loinc="29463-7"), *POUNDS),
          possible=(10, 400), required=True, factor="body_size"),
    Field("waist", _("Waist"), Topic.BODY, _("What does your waist measure?"),
          _("Measure just above your hip bones. It is not your trouser size. Leave it empty if you don't know."),
          units=(Unit("cm", "cm", loinc="8280-0"), Unit("in", "in", INCH, ucum="[in_i]")),
          possible=(40, 250), factor="body_size", paths=SCREENED),
    Field("highest_weight", _("Highest weight"), Topic.BODY, _("What is the most you have ever weighed?"),
          _("Do not count pregnancy. Leave it empty if you don't know."),
          units=(Unit("kg", "kg"), *POUNDS), possible=(10, 450), factor="body_size", paths=SCREENED),

    yes_no("family_diabetes", _("Diabetes in close family"), Topic.HISTORY,
           _("Has your mother, father, sister or brother had diabetes?"),
           factor="family", risky="yes", paths=SCREENED),
    yes_no("high_blood_pressure", _("Ever told: high blood pressure"), Topic.HISTORY,
           _("Have you ever been told that you have high blood pressure?"),
           factor="blood_pressure", risky="yes", paths=GRADED),
    yes_no("high_cholesterol", _("Ever told: high cholesterol"), Topic.HISTORY,
           _("Have you ever been told that you have high cholesterol?"),
           factor="blood_fats", risky="yes", paths=GRADED),
    yes_no("heart_disease_or_stroke", _("Heart disease or stroke"), Topic.HISTORY,
           _("Have you ever had heart disease or a stroke?"), factor="heart_disease", risky="yes", paths=GRADED),
    yes_no("prediabetes_history", _("Ever told: prediabetes"), Topic.HISTORY,
           _("Have you ever been told that you have prediabetes?"),
           hint=_("It is also called borderline diabetes."), factor="earlier_high_sugar", risky="yes", paths=SCREENED),
    yes_no("gestational_diabetes", _("Diabetes in a pregnancy"), Topic.HISTORY,
           _("Have you ever had diabetes while pregnant?"), hint=_("Choose No if you have never been pregnant."),
           factor="earlier_high_sugar", risky="yes", paths=SCREENED, female_only=True),
    yes_no("other_reason_to_test", _("Another reason to test"), Topic.HISTORY,
           _("Do any of these apply to you?"),
           hint=_("Polycystic ovaries, HIV, or taking steroid or antipsychotic medicine for a long time. "
                  "You do not need to say which."), paths=SCREENED),

    yes_no("active", _("Exercises in a usual week"), Topic.LIFE, _("Do you exercise in a usual week?"),
           hint=_("Count anything in your free time that makes you breathe faster, like a brisk walk."),
           factor="activity", risky="no", paths=GRADED),
    Field("smoking", _("Smoking"), Topic.LIFE, _("Do you smoke?"),
          choices={"never": _("Never smoked"), "former": _("Used to smoke"), "current": _("Smoke now")},
          factor="smoking", paths=GRADED),
    Field("general_health", _("General health"), Topic.LIFE, _("How is your health in general?"),
          choices={"excellent": _("Excellent"), "very_good": _("Very good"), "good": _("Good"),
                   "fair": _("Fair"), "poor": _("Poor")},
          factor="general_health", paths=GRADED, ordered=True),
    Field("ethnicity", _("Ethnic background"), Topic.LIFE, _("Which best describes your background?"),
          _("We ask because diabetes is more common in some groups."),
          choices={"white": _("White"), "black": _("Black"), "hispanic": _("Hispanic or Latino"),
                   "asian": _("Asian"), "other": _("Mixed or other")},
          factor="ethnicity", paths=SCREENED),
)

FROM_STAFF = (
    glucose("random_glucose", _("Random glucose"), Topic.READING, ("2345-7", "14749-6"),
            holds=DAY, factor="random_glucose",
            hint=_("One reading at any time of day, even a finger-prick, tells the model more than any other value.")),
    measured("hba1c", "HbA1c", Topic.TESTS, (2, 25), Unit("percent", "%", loinc="4548-4"),
             Unit("mmol_mol", "mmol/mol", 0.09148, 2.152, "59261-8", lowest=20)),
    glucose("fasting_glucose", _("Fasting glucose"), Topic.TESTS, ("1558-6", "14771-0")),
    glucose("ogtt_2h", _("Two-hour OGTT"), Topic.TESTS, ("1518-0", "14995-5")),
    measured("ketones", _("Blood ketones"), Topic.TESTS, (0, 20),
             Unit("mmol_l", "mmol/L", loinc="104816-4"), holds=DAY),
    yes_no("finger_prick", _("Finger-prick"), Topic.TESTS,
           hint=_("Only laboratory results can confirm diabetes. Enter the two kinds separately.")),
    yes_no("hba1c_unreliable", _("HbA1c unreliable"), Topic.TESTS,
           hint=_("Anaemia, a haemoglobin variant, a recent transfusion or dialysis.")),

    measured("systolic", _("Systolic pressure"), Topic.VITALS, (50, 300),
             Unit("mmhg", "mmHg", loinc="8480-6", ucum="mm[Hg]"), factor="blood_pressure"),
    measured("diastolic", _("Diastolic pressure"), Topic.VITALS, (20, 200),
             Unit("mmhg", "mmHg", loinc="8462-4", ucum="mm[Hg]"), factor="blood_pressure"),
    measured("pulse", _("Pulse"), Topic.VITALS, (20, 250),
             Unit("bpm", "bpm", loinc="8867-4", ucum="/min"), factor="pulse"),

    measured("total_cholesterol", _("Total cholesterol"), Topic.LABS, (40, 1500),
             *mg_dl("2093-3", "14647-2", 0.02586), factor="blood_fats"),
    measured("hdl", _("HDL cholesterol"), Topic.LABS, (3, 300),
             *mg_dl("2085-9", "14646-4", 0.02586), factor="blood_fats"),
    measured("triglycerides", _("Triglycerides"), Topic.LABS, (5, 15000),
             *mg_dl("2571-8", "14927-8", 0.01129), factor="blood_fats"),
    enzyme("alt", "1742-6"),
    enzyme("ast", "1920-8"),
    enzyme("ggt", "2324-2"),
    measured("creatinine", _("Creatinine"), Topic.LABS, (0.1, 30),
             *mg_dl("2160-0", "14682-9", 88.4, "umol"), factor="kidney"),
    measured("uric_acid", _("Uric acid"), Topic.LABS, (0.2, 30),
             *mg_dl("3084-1", "14933-6", 59.48, "umol"), factor="kidney"),
)
# fmt: on

SCREENING = Questionnaire("screening", ON_THE_PHONE + FROM_STAFF)

AGE, DATE_OF_BIRTH = "age_years", "date_of_birth"
HBA1C, FASTING = "hba1c_percent", "fasting_glucose_mg_dl"
OGTT, RANDOM = "ogtt_2h_mg_dl", "random_glucose_mg_dl"
SYSTOLIC, DIASTOLIC = "systolic_mmhg", "diastolic_mmhg"
SYMPTOMS = ("thirst_or_frequent_urination", "unintended_weight_loss")
GLUCOSES = (FASTING, OGTT, RANDOM)
TESTS = (HBA1C, *GLUCOSES)
BLOOD_READINGS = (*TESTS, "ketones_mmol_l")
