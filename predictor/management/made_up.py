"""People drawn at random, for the demo and the benchmarks."""

import math
import random

from predictor.clinical.catalogue import SCREENING

# fmt: off
NAMES = {  # women's first names, men's first names, surnames
    "white": ("Anne Claire Emma Helen Ingrid Karen Lucy Nora Ruth Zoë",
              "Alan Colin David Erik Frank Ian Mark Owen Paul Tom",
              "Abbott Brennan Carter Dunn Ellis Fischer Hale Kowalski Lindqvist Moreau Novak O'Neill Price Sørensen"),
    "black": ("Abena Denise Grace Imani Joy Keisha Monique Ngozi",
              "Andre Curtis Darnell Emeka Isaiah Kwame Marcus Samuel",
              "Adeyemi Banks Boateng Coleman Freeman Gaines Mensah Okafor Robinson Wallace"),
    "hispanic": ("Ana Carmen Elena Inés Lucía María Rosa Sofía", "Andrés Carlos Diego Héctor Javier José Luis Raúl",
                 "Álvarez Castillo Delgado Flores García Herrera Muñoz Ortiz Peña Reyes Vargas"),
    "asian": ("Anita Farah Leela Meera Nisha Priya Sana", "Arjun Dev Imran Nikhil Ravi Sanjay Vikram",
              "Ahmed Bose Desai Iyer Khan Malik Nair Patel Rao Shah"),
    "other": ("Amira Dalia Layla Maya Noor Yasmin", "Amir Karim Omar Sami Tariq Yusuf",
              "Aziz Haddad Kaya Nasser Saleh"),
}
# fmt: on
SURNAMES = " ".join(surnames for _, _, surnames in NAMES.values()).split()


class MadeUpPerson:
    def __init__(self, chance: random.Random, age: int, changes: dict[str, str]) -> None:
        self.chance, self.age = chance, age
        sex = changes.get("sex") or chance.choice(("female", "male"))
        ethnicity = chance.choices(list(NAMES), (42, 20, 22, 11, 5))[0]
        women, men, surnames = (names.split() for names in NAMES[ethnicity])
        self.name = f"{chance.choice(women if sex == 'female' else men)} {chance.choice(surnames)}"
        height = chance.gauss(162 if sex == "female" else 176, 6.5)
        bmi = min(max(chance.lognormvariate(math.log(21 if age < 25 else 28), 0.17), 18), 48)
        weight = bmi * (height / 100) ** 2
        # One hidden tendency ties their history and their blood results to their age and build.
        self.tendency = (age - 50) / 22 + (bmi - 28) / 8 + chance.gauss(0, 0.7)
        health = min(max(round(chance.gauss(1.7 + 0.4 * self.tendency, 0.8)), 0), 4)
        optional = {
            "waist_cm": f"{height * (0.18 + 0.0135 * bmi + chance.gauss(0, 0.02)):.0f}",
            "highest_weight_kg": f"{weight * (1 + chance.expovariate(16)):.0f}",
            "ethnicity": ethnicity,
            "smoking": chance.choices(("never", "former", "current"), (57, 26, 17))[0],
            "general_health": list(SCREENING.by_name["general_health"].choices)[health],
            "family_diabetes": self._maybe(-0.5, 0.4),
            "high_blood_pressure": self._maybe(-0.8, 0.9),
            "high_cholesterol": self._maybe(-0.9, 0.7),
            "heart_disease_or_stroke": self._maybe(-2.9, 0.8),
            "prediabetes_history": self._maybe(-2.5, 0.7),
            "gestational_diabetes": self._maybe(-2.7, 0.3) if sex == "female" else "",
            "other_reason_to_test": self._maybe(-3.5, 0),
            "active": self._maybe(0.2, -0.5),
        }
        self.form = {name: value for name, value in optional.items() if chance.random() > 0.07} | {
            "sex": sex,
            "height_cm": f"{height:.0f}",
            "weight_kg": f"{weight:.0f}",
            "very_unwell": "no",
            "known_diabetes": self._maybe(-3.1, 0.8) if not changes else "no",
            "pregnant": "no" if sex == "female" else "",
            "thirst_or_frequent_urination": self._maybe(-3.9, 0.4) if not changes else "no",
            "unintended_weight_loss": "no",
            **changes,
        }

    def _maybe(self, log_odds: float, with_tendency: float) -> str:
        return "yes" if self.chance.random() < 1 / (1 + math.exp(-log_odds - with_tendency * self.tendency)) else "no"

    def results(self) -> dict[str, str]:
        gauss = self.chance.gauss
        known = self.form["known_diabetes"] == "yes"
        diabetic = known or self._maybe(-3.0, 0.8) == "yes"
        hba1c = 6.4 + self.chance.expovariate(0.9) if diabetic else gauss(5.45 + 0.13 * self.tendency, 0.25)
        systolic = min(gauss(123 + 6 * self.tendency, 12), 174)
        results = {
            "hba1c_percent": f"{hba1c:.1f}",
            "systolic_mmhg": f"{systolic:.0f}",
            "diastolic_mmhg": f"{gauss(systolic * 0.4 + 26, 5):.0f}",
            "pulse_bpm": f"{gauss(73, 9):.0f}",
        }
        if self.chance.random() < 0.5:
            results |= {
                "fasting_glucose_mg_dl": f"{gauss(26 * hba1c - 46, 6):.0f}",
                "total_cholesterol_mg_dl": f"{gauss(195, 30):.0f}",
                "hdl_mg_dl": f"{max(gauss(53 - 3 * self.tendency, 10), 25):.0f}",
                "triglycerides_mg_dl": f"{self.chance.lognormvariate(4.8 + 0.12 * self.tendency, 0.4):.0f}",
                "creatinine_mg_dl": f"{self.chance.lognormvariate(-0.12, 0.18):.2f}",
            }
        return results
