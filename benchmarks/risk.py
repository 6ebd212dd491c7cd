"""The risk model beside the ADA test and its peers, as means over seeds with paired bootstrap intervals."""

import numpy as np

from predictor.clinical.terms import TIERS
from predictor.ml.card import DETAILED
from predictor.ml.measures import auc, calibration_slope

from .report import percent, table

RESAMPLES = 1000
PEERS = ("Logistic regression", "CatBoost")


def _finding(scored):
    return auc(scored.diabetes, scored.p_diabetes).value, scored.missed, scored.tests_to_match / scored.ada_refers.sum()


def _calibration(scored):
    both = scored[scored.for_calibration]
    pairs = (both.diabetes, both.p_diabetes), (both.prediabetes, both.p_prediabetes)
    return [x for label, p in pairs for x in (label.sum() / p.sum(), calibration_slope(label, p).value)]


def measure(runs):
    """`runs` has each model's `Scored` for each seed. Every figure is [as measured, then each resample].

    A resample draws the same people for every model and seed, so that differences are paired.
    """
    people, random = len(runs["CGRU"][0].row), np.random.default_rng(0)
    draws = [np.arange(people), *(random.integers(people, size=people) for _ in range(RESAMPLES))]

    def over_draws(figures, seeds):
        return np.array([np.mean([figures(scored[rows]) for scored in seeds], axis=0) for rows in draws]).T

    measured = {name: over_draws(_finding, seeds) for name, seeds in runs.items()}
    measured["ADA test"] = over_draws(lambda s: (auc(s.diabetes, s.ada).value, s.ada_missed, 1), runs["CGRU"][:1])
    if runs["CGRU"][0].for_calibration.any():
        measured["calibration"] = over_draws(_calibration, runs["CGRU"])
    return measured


def _interval(values, how):
    low, high = np.quantile(values[1:], [0.025, 0.975], method="nearest")
    return f"{values[0]:{how}} ({low:{how}} to {high:{how}})".replace("%", " %")


def report(runs, measured):
    """Both are by tier."""

    def row(title, cell, needs="CGRU"):
        return [title, *(cell(figures) if needs in figures else "" for figures in measured.values())]

    def counts(title, count):
        return [title, *(f"{count(runs[tier]['CGRU'][0]):,}" for tier in measured)]

    headings, others = ["", *(TIERS[tier] for tier in measured)], ("ADA test", *PEERS)
    table("Finding cases", headings, [
        counts("People", lambda scored: len(scored.row)),
        counts("Cases", lambda scored: scored.diabetes.sum()),
        counts("Tests that the ADA test asks for", lambda scored: scored.ada_refers.sum()),
        row("**AUC**", lambda m: _interval(m["CGRU"][0], ".3f")),
        *(row(f"AUC of {name}", lambda m, name=name: f"{m[name][0, 0]:.3f}") for name in others),
        *(row(f"Our lead over {n}", lambda m, n=n: _interval(m["CGRU"][0] - m[n][0], "+z.3f")) for n in others),
        row("**Cases missed**", lambda m: _interval(m["CGRU"][1], ".1f")),
        *(row(f"Missed by {name}", lambda m, name=name: f"{m[name][1, 0]:.3g}") for name in others),
        row("**ADA test's missed ÷ ours**", lambda m: _interval(m["ADA test"][1] / m["CGRU"][1].clip(min=1), ".2f")),
        row("Share of its tests that finds as many cases", lambda m: _interval(m["CGRU"][2], ".0%")),
    ])  # fmt: skip
    titles = [f"{of}: {what}" for of in ("Diabetes", "Prediabetes") for what in ("observed ÷ expected", "slope")]
    rows = [row(t, lambda m, i=i: _interval(m["calibration"][i], ".3f"), "calibration") for i, t in enumerate(titles)]
    table("Calibration", headings[:-1], [cells[:-1] for cells in rows])


def report_cycles(left_out):
    """`left_out` has `evaluate`'s figures for each training cycle, from a model trained on the others."""

    def cell(tier):
        calibration = [f"{tier[name]:.2f}" for name in ("observed_over_expected", "calibration_slope") if name in tier]
        return ", ".join([f"{tier['auc']:.3f}", f"{tier['missed']} against {tier['ada_missed']}", *calibration])

    tiers = DETAILED
    rows = [[f"{year}–{year + 1}", *(cell(figures["tiers"][t]) for t in tiers)] for year, figures in left_out.items()]
    table("Each training cycle left out: AUC, missed, O/E, slope", ["Cycle", *(TIERS[t] for t in tiers)], rows)


def report_checks(wrong_way, shifts):
    """Each is a list over seeds, and the worst seed is shown."""
    worst = [[f"`{name}`", percent(max(shares[name] for shares in wrong_way), 2)] for name in wrong_way[0]]
    table("People whose risk falls with a change for the worse", ["Change", "Share"], worst)
    rows = []
    for tier in shifts[0]:
        moves = {name: max((seed[tier][name] for seed in shifts), key=abs) for name in shifts[0][tier]}
        largest = sorted(moves, key=lambda name: -abs(moves[name]))[:3]
        rows.append([TIERS[tier], ", ".join(f"`{name}` {percent(moves[name], 1, '+')}" for name in largest)])
    table("Mean risk with one input blank for everyone", ["From", "Largest moves"], rows)
