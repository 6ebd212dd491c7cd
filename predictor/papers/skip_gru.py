"""Skip-GRU with gradient clipping, on Pima, LMCH and NHANES."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from predictor.clinical.outcome import GATE_OPENS
from predictor.clinical.questionnaires import LAB_PANEL, PIMA
from predictor.ml.features import features
from predictor.ml.parts.linear import Logistic
from predictor.ml.parts.swarms import SEARCHES
from predictor.ml.pipeline import Recipe
from predictor.ml.recipes.skip_gru import CLEANING, NETWORK, SELECTION, STEPS
from predictor.ml.research_training import around
from predictor.ml.table import take

from . import drawings
from .blocks import Block, Figure, Table, Text, comparison, picks, spread
from .drawings import CLASSES, COLOURS, canvas, lines
from .peers import BASELINES, GRU, LSTM, RNN
from .sources import Sources
from .studies import Study, Trial, Trials

TITLE = "Skip-GRU with gradient clipping"
CITATION = "Enhanced diabetes prediction using skip-gated recurrent unit with gradient clipping approach"
OWN, UNSELECTED = "Skip-GRU", ", no selection"
UNCLIPPED = replace(NETWORK, clip=None)
NETWORKS = {
    OWN: NETWORK,
    "Skip-GRU without clipping": UNCLIPPED,
    **{kind.__name__: kind(**asdict(UNCLIPPED)) for kind in (GRU, LSTM, RNN)},
}


def studies(sources: Sources) -> list[Study]:
    selected: dict[str, Recipe] = {name: (*CLEANING, SELECTION, network) for name, network in NETWORKS.items()}
    whole: dict[str, Recipe] = {name + UNSELECTED: (*CLEANING, network) for name, network in NETWORKS.items()}
    selectors = {name: (*CLEANING, replace(SELECTION, method=name)) for name in SEARCHES}
    usual, found = sources.folds(5), []
    for questionnaire, claim in ((PIMA, "98.23 %"), (LAB_PANEL, "97.65 %")):
        variants = selected | whole | BASELINES | {name: (*steps, NETWORK) for name, steps in selectors.items()}
        found.append(Study(data := sources.of(questionnaire), usual, variants, claim))
        found += [Study(data, count, {OWN: STEPS}) for count in ([3] if sources.quick else [2, 3, 4, 6])]
    # On NHANES a network takes ten times as long, so the selectors are followed by logistic regression.
    variants = selected | whole | BASELINES | {name: (*steps, Logistic()) for name, steps in selectors.items()}
    return [*found, Study(sources.screening, usual, variants, "No figure in its text", rare=True)]


def describe(results: dict[Study, Trials]) -> Iterator[Block]:
    for study in (study for study in results if study.claim):
        trials, source = results[study], study.data.source
        yield Text(_about(study))
        yield comparison(f"{source}: the networks.", trials, [name for name in trials if name not in SEARCHES])
        skipped = (_skipped(study, trials[name]) for name in (OWN, OWN + UNSELECTED))
        yield Text(
            "The gate skipped {:.1f} % of held-out values after selection, and {:.1f} % without it. Like rows "
            "mean that clipping made no difference, or that the selectors found the same subsets.".format(*skipped)
        )
        yield _selectors(study, trials)
        yield _convergence(study, trials)
        yield drawings.confusions({OWN: trials[OWN]}, f"{source}: confusion matrix.")
        if study.data.questionnaire.research:
            same_data = sorted((other for other in results if other.data is study.data), key=lambda one: one.folds)
            rows = [[str(s.folds), *(spread(results[s][OWN], f) for f in ("auc", "accuracy", "f1"))] for s in same_data]
            yield Table(f"{source}: by the number of folds.", ["Folds", "AUC", "Accuracy", "F1"], rows)
            yield _explanations(study, trials)


def _about(study: Study) -> str:
    data = study.data
    counts = ", ".join(f"{count:,} {name.lower()}" for count, name in zip(data.counts, CLASSES, strict=False))
    text = f"{data.source} has {len(data):,} rows: {counts}."
    if repeats := len(data) - len(np.unique(data.groups)):
        text += f" {repeats:,} repeat another row or its blood sample, and stay in its fold."
    if study.rare:
        text += " This is the screening cohort. Cases are rare, so a person is called one when likelier than average."
    return text + " Each figure but accuracy and MCC is the mean over the three classes." * (data.classes > 2)


def _skipped(study: Study, trials: list[Trial]) -> float:
    rows = study.data.rows
    gates = [t.pipeline.gates(rows.x[study.held_out(fold)]) for fold, t in enumerate(trials) if t.pipeline.gates]
    return float(100 * np.mean([(some < GATE_OPENS).mean() for some in gates]))


def _selectors(study: Study, trials: Trials) -> Table:
    inputs, rows = list(features(study.data.questionnaire)), []
    for name in SEARCHES:
        kept = picks(trials[name], inputs)
        usual = [one for one in inputs if 2 * sum(one in some for some in kept) > len(kept)]
        fitness = np.mean([trial.learned("fitness")[-1] for trial in trials[name]])
        figures = (spread(trials[name], figure) for figure in ("auc", "accuracy"))
        rows.append([name, f"{fitness:.4f}", *figures, f"{np.mean(list(map(len, kept))):.1f}", ", ".join(usual)])
    after = "logistic regression" if isinstance(study.variants["MPA"][-1], Logistic) else OWN
    headings = ["Selector", "Fitness", "AUC", "Accuracy", f"Kept of {len(inputs)}", "Kept in most folds"]
    return Table(
        f"{study.data.source}: the selectors, each followed by {after}. Lower fitness is better.", headings, rows
    )


def _convergence(study: Study, trials: Trials) -> Figure:
    drawing, (axes,) = canvas(height=4.8)
    records = {name: np.mean([trial.learned("fitness") for trial in trials[name]], axis=0) for name in SEARCHES}
    lines(axes, {n: (np.arange(1.0, len(r) + 1), r) for n, r in records.items()}, "Round", "Best fitness")
    return Figure.of(drawing, f"{study.data.source}: how each selector converges, as the mean over the folds.")


def _explanations(study: Study, trials: Trials) -> Figure:
    """For each class, the first fold's held-out member to whom the model gave the median chance of it."""
    held, trial = study.held_out(0), trials[OWN][0]
    model, unseen = around(trial.pipeline, study.data[~held]), study.data[held]
    drawing, panels = canvas(study.data.classes, height=3.2)
    for label, axes in enumerate(panels):
        members = np.flatnonzero(unseen.labels == label)
        row = members[trial.chances[members, label].argsort()[len(members) // 2]]
        person = take(unseen.table, np.array([row]))
        (explanation,) = model.explain(person, output=(label - 1) % len(panels))
        gates, effects = next(model.classifier.gates(person)), explanation.effects[::-1]
        weights = [effect.weight for effect in effects]
        names = [f"{effect.factor}\ngate {gates[effect.factor]:.2f}" for effect in effects]
        axes.barh(names, weights, color=[COLOURS[weight > 0] for weight in weights])
        axes.axvline(0, color=COLOURS[3], linewidth=0.8)
        axes.set(title=f"{CLASSES[label]}: {trial.chances[row, label]:.0%}", xlabel="Log-odds of this class")
    return Figure.of(
        drawing,
        f"{study.data.source}: LIME for one held-out person of each class, against a typical person without diabetes. "
        "Beside each input is the probability that the gate gave it. Under 0.5 it is skipped.",
    )
