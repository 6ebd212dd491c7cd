"""The codes that the catalogue does not hold."""

from predictor.clinical.catalogue import FASTING, HBA1C, OGTT, RANDOM, SCREENING

LOINC, SNOMED, UCUM = "http://loinc.org", "http://snomed.info/sct", "http://unitsofmeasure.org"
HL7 = "http://terminology.hl7.org/CodeSystem"
CATEGORY, IDENTIFIER_TYPE, RISK = f"{HL7}/observation-category", f"{HL7}/v2-0203", f"{HL7}/risk-probability"
BIRTH_SEX = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-birthsex"
# Ours: a field's name, one of its choices, a mark on a test, and a patient's ID.
FIELD, CHOICE, MARK, PATIENT = (f"urn:diabetesapp:{name}" for name in ("field", "choice", "mark", "patient"))

PRESSURE_PANEL, DIABETES, PREDIABETES = "85354-9", "73211009", "714628002"
VITAL_SIGNS = {"height_cm", "weight_kg", "waist_cm", "systolic_mmhg", "diastolic_mmhg", "pulse_bpm"}
QUESTIONS = {"sex": "76689-9", "smoking": "72166-2", "pregnant": "82810-3"}
# SNOMED CT, and LOINC's answers. The first of each is written.
ANSWERS: dict[str, dict[str, tuple[str, ...]]] = {
    "sex": {"female": ("248152002", "LA3-6"), "male": ("248153007", "LA2-8")},
    "smoking": {
        "never": ("266919005",),
        "former": ("8517006",),
        "current": ("77176002", "449868002", "428041000124106", "428071000124103", "428061000124105", "65568007"),
    },
    "pregnant": {"yes": ("77386006", "LA15173-0"), "no": ("60001007", "LA26683-5")},
}
# In capillary blood. The first two are by glucometer, as mass and as moles.
FINGER_PRICKS: dict[str, tuple[str, ...]] = {
    RANDOM: ("41653-7", "14743-9", "32016-8", "2340-8", "2341-6"),
    FASTING: ("41604-0", "14770-2", "1556-0"),
}
ALSO_READ = {
    "height_cm": ("3137-7", "8306-3", "8308-9"),
    "weight_kg": ("3141-9",),
    "waist_cm": ("56086-2",),
    HBA1C: ("17856-6", "4549-2", "17855-8"),
    RANDOM: ("2339-0", "15074-8"),
    OGTT: ("20436-2",),
    "ketones_mmol_l": ("6873-4",),
    "alt_u_l": ("1743-4",),
    "ast_u_l": ("30239-8",),
    "creatinine_mg_dl": ("38483-4",),
}
FIELD_OF = (
    {unit.loinc: field.name for field in SCREENING.fields for unit in field.units if unit.loinc}
    | {code: name for name, code in QUESTIONS.items()}
    | {code: name for table in (FINGER_PRICKS, ALSO_READ) for name, codes in table.items() for code in codes}
)
LOINC_OID = "urn:oid:2.16.840.1.113883.6.1"
NOT_BLOOD_TESTS = {"27353-2", "5797-6", "2514-8", "5792-7", "25428-4"}  # the average from an HbA1c, and urine
IN_SNOMED = {"999791000000106": HBA1C}  # as laboratories in the UK send it
# What a Condition says "yes" to: by SNOMED CT, and by the start of an ICD-10 code.
CONDITIONS = {
    "known_diabetes": ((DIABETES, "44054006", "46635009"), ("E10", "E11", "E12", "E13", "E14")),
    "pregnant": (("77386006", "72892002"), ("Z33.1", "Z34")),
    "prediabetes_history": ((PREDIABETES,), ("R73.03",)),
    "gestational_diabetes": (("11687002",), ("O24.4",)),
    "high_blood_pressure": (("38341003", "59621000"), ("I10",)),
}
OTHER_UNITS = {"[iu]/l": "u/l", "iu/l": "u/l", "{beats}/min": "/min", "beats/min": "/min", "lbs": "lb"}
