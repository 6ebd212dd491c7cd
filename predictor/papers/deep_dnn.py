"""The deep DNN, on the `checkup` stand-in for its private data."""

from collections.abc import Iterator

from predictor.clinical.questionnaires import CHECKUP
from predictor.ml.parts.balance import NearMiss, Recalibration
from predictor.ml.parts.linear import Logistic, PrincipalComponents
from predictor.ml.parts.pseknc import PseKNC, Quartiles
from predictor.ml.pipeline import Recipe
from predictor.ml.recipes import plain_dnn
from predictor.ml.recipes.deep_dnn import CLEANING, NETWORK, STEPS

from . import drawings
from .blocks import Block, Table, Text, comparison, spread
from .peers import BASELINES, BOOSTING, LOGISTIC, Peer, RealPrevalence
from .sources import Sources
from .studies import Study, Trials, over_folds

TITLE = "Deep DNN"
CITATION = "Deep intelligent predictive model for the identification of diabetes"
OWN, NO_ENCODING = "Deep DNN", "No encoding"
BALANCED, END = (*CLEANING, NearMiss()), (NETWORK, Recalibration())
ENCODINGS: dict[str, Recipe] = {
    OWN: STEPS,
    "Fused, no PCA": (*BALANCED, Quartiles(), PseKNC(), *END),
    **{f"K = {k} alone": (*BALANCED, Quartiles(), PseKNC((k,)), *END) for k in (1, 2, 3)},
    NO_ENCODING: (*BALANCED, *END),
}
# Each adds one of the paper's steps to the one before, and the paper's own recipe adds NearMiss to the last.
LADDER: dict[str, Recipe] = {
    "Six tanh layers alone (plain-dnn)": plain_dnn.STEPS,
    "With values cut into quartiles": (*CLEANING, Quartiles(), NETWORK),
    "With PseKNC": (*CLEANING, Quartiles(), PseKNC(), NETWORK),
    "With PCA": (*CLEANING, Quartiles(), PseKNC(), PrincipalComponents(), NETWORK),
}
PEERS = (BOOSTING, "Extra trees", "Random forest", "Nearest neighbours", "Linear SVM", "Naive Bayes")
IN_ITS_PLACE: dict[str, Recipe] = {
    f"{name}, encoded": (*STEPS[: -len(END)], step, RealPrevalence())
    for name, step in {LOGISTIC: Logistic(), **{name: Peer(name) for name in PEERS}}.items()
}


def studies(sources: Sources) -> list[Study]:
    variants = ENCODINGS | LADDER | IN_ITS_PLACE | BASELINES
    return [Study(sources.of(CHECKUP), sources.folds(10), variants, "88.65 %, AUC 0.946, on private data", rare=True)]


def describe(results: dict[Study, Trials]) -> Iterator[Block]:
    ((study, trials),) = results.items()
    yield Text(
        f"The paper's data is not public. This stand-in is {len(study.data):,} adults examined after fasting, of whom "
        f"{study.data.counts[1]:,} have a diagnosis or an HbA1c from 6.5 %. As in the paper, fasting glucose is an "
        "input. Only training rows are undersampled, and a person is called a case when likelier than average."
    )
    yield comparison("The encodings, each after NearMiss. The first is fused, with PCA.", trials, ENCODINGS)
    yield _ladder(trials)
    yield comparison(
        "Other models in the network's place, and the baselines on the plain values.",
        trials,
        [OWN, *IN_ITS_PLACE, *BASELINES],
    )
    yield drawings.roc({name: trials[name] for name in (*ENCODINGS, LOGISTIC)}, "ROC curves by encoding.")
    yield drawings.confusions({OWN: trials[OWN]}, "Confusion matrix.")


def _ladder(trials: Trials) -> Table:
    names, rows = [LOGISTIC, *LADDER, OWN], []
    for before, name in zip([None, *names], names, strict=False):
        change = over_folds(trials[name], "auc") - over_folds(trials[before or name], "auc")
        shown = f"{change.mean():+.3f} ± {change.std(ddof=1):.3f}" if before else ""
        rows.append(["With NearMiss (deep-dnn)" if name == OWN else name, spread(trials[name], "auc"), shown])
    rows.append(["The layers with NearMiss alone", spread(trials[NO_ENCODING], "auc"), ""])
    return Table("What each of the paper's steps costs.", ["Model", "AUC", "Change from the row above"], rows)
