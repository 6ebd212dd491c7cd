"""Each step of a recipe does what its paper says, and a stand-in would fail here."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn import metrics

from predictor.ml import loop
from predictor.ml.folds import folds, same_person
from predictor.ml.measures import classification
from predictor.ml.parts import networks
from predictor.ml.parts.balance import NearMiss, Recalibration
from predictor.ml.parts.imputation import PolynomialImputation
from predictor.ml.parts.learners import DeepNetwork, NormedGRU, SkipGRU
from predictor.ml.parts.linear import Logistic, PrincipalComponents
from predictor.ml.parts.pseknc import PseKNC, Quartiles, compose
from predictor.ml.parts.scaling import MinMax
from predictor.ml.parts.selection import RecursiveElimination, SwarmSelection, fitness_on
from predictor.ml.parts.step import Rows
from predictor.ml.parts.swarms import SEARCHES, Swarm, search, spiral_flight
from predictor.ml.pipeline import Pipeline

SKIP = networks.SkipGRU()


def rows_of(x, y=None):
    x = np.array(x, dtype=float)
    return Rows(x, np.arange(len(x)) % 2 if y is None else np.array(y, dtype=np.int64), np.arange(len(x)), 2)


def fitted(rows, *steps):
    return Pipeline.fit(steps, rows, seed=0)


def planted(columns, people=800):
    """Only columns 1, 4 and 6 matter, and 4 has no straight-line effect."""
    random = np.random.default_rng(0)
    x = random.normal(size=(people, columns))
    return rows_of(x, 1.5 * x[:, 1] + 2.5 * abs(x[:, 4]) - 1.5 * x[:, 6] + random.normal(size=people) > 2)


def gated(open_where):
    """A Skip-GRU, three steps for two people, and a gate that opens only for the steps named."""
    torch.manual_seed(0)
    network, steps = SKIP.untrained(3, 2), torch.randn(3, 2, networks.WIDTH)
    steps[:, :, 0] = torch.tensor([1.0 if step in open_where else 0.0 for step in range(3)])[:, None]
    with torch.no_grad():
        for layer in network.gate[::2]:
            layer.weight.zero_(), layer.bias.zero_()
        network.gate[0].weight[0, 0], network.gate[2].weight[1, 0], network.gate[2].bias[1] = 1, 1, -0.5
    return network, steps


def test_a_closed_skip_gate_carries_the_hidden_state_through_unchanged():
    network, steps = gated(open_where=[0])
    assert SKIP.chances(network, steps)[:, 0, 0].tolist() == pytest.approx([0.62, 0.38, 0.38], abs=0.01)
    assert torch.equal(SKIP.read(network, steps), network.cell(steps[0]))


def test_an_open_skip_gate_is_an_ordinary_gru_step():
    network, steps = gated(open_where=[0, 2])
    assert torch.equal(SKIP.read(network, steps), network.cell(steps[2], network.cell(steps[0])))


def test_a_closed_gate_still_learns():
    network, steps = gated(open_where=[])
    SKIP.read(network, steps).sum().backward()
    assert network.gate[2].bias.grad.abs().min() > 0


def test_the_gates_that_are_shown_are_those_that_decide():
    rows = planted(7, people=100)
    pipeline = fitted(rows, SkipGRU(epochs=1, rate=1e-3))
    pipeline.steps[0].arrays["network.gate.2.bias"][:] = 0
    pipeline = Pipeline(pipeline.steps)
    other = rows.x + np.eye(7)[3] * 0.01
    closed = (pipeline.gates(rows.x)[:, 3] < 0.5) & (pipeline.gates(other)[:, 3] < 0.5)
    assert 0 < closed.sum() < len(rows)
    unmoved = (pipeline.transform(rows.x) == pipeline.transform(other)).all(axis=1)
    assert unmoved.tolist() == closed.tolist()


def test_clipping_bounds_the_norm_keeps_the_direction_and_leaves_a_small_gradient_alone():
    large = [torch.tensor([30.0, 0.0]), torch.tensor([40.0])]
    assert torch.cat(loop.clipped(large, 1.0)).tolist() == pytest.approx([0.6, 0, 0.8])
    assert torch.cat(loop.clipped(large, 100.0)).tolist() == [30, 0, 40]


@pytest.mark.parametrize("clip", [1.0, None])
def test_the_optimiser_gets_clipped_gradients_unless_clipping_is_off(monkeypatch, clip):
    norms, adamw = [], loop.adamw

    def watched(parameters, gradients, *more, **named):
        norms.append(float(torch.nn.utils.get_total_norm(gradients)))
        adamw(parameters, gradients, *more, **named)

    monkeypatch.setattr(loop, "adamw", watched)
    fitted(planted(7, people=100), SkipGRU(epochs=2, rate=0.3, clip=clip))
    assert (max(norms) == pytest.approx(1)) if clip else (max(norms) > 2)


def test_rsfs_mpa_finds_planted_features_among_noise():
    rows = planted(20, people=2000)
    kept = fitted(rows, SwarmSelection()).reads(range(20))
    assert {1, 4, 6} <= set(kept)
    assert len(kept) <= 5  # of 17 columns of noise, a couple fit by chance
    fitness = fitness_on(rows)
    assert fitness(np.isin(range(20), kept)) <= fitness(np.isin(range(20), [1, 4, 6]))


@pytest.mark.parametrize("method", SEARCHES)
def test_every_search_improves_on_where_it_started(method):
    wanted = np.arange(24) % 3 == 0
    subset, record = search(SEARCHES[method], lambda kept: 1.0 + (kept != wanted).sum(), 24, 30, 100, seed=0)
    start = search((), lambda kept: 1.0 + (kept != wanted).sum(), 24, 30, 1, seed=0)[1][0]
    assert 1 + (subset != wanted).sum() == record[-1] <= start - 2


def test_the_spiral_moves_every_agent_but_the_best_and_only_in_the_first_third():
    random = np.random.default_rng(0)
    swarm = Swarm(random, at := random.uniform(-1, 1, (4, 3)), np.arange(4.0), at)
    assert (spiral_flight(swarm) != at).all(axis=1).tolist() == [False, True, True, True]
    assert (spiral_flight(replace(swarm, time=0.4)) == at).all()


def test_rfe_with_the_gru_keeps_the_planted_features():
    step = RecursiveElimination(NormedGRU(epochs=6, rate=0.01, batch=64), down_to=3)
    assert fitted(planted(7), step).reads(range(7)) == [1, 4, 6]


def test_pseknc_matches_a_case_worked_out_from_its_formula():
    # ACGTA is 0 1 2 3 0. With K = 2 its tuples are AC, CG, GT and TA, a quarter each, with letter sums 1, 3, 5, 3.
    # A sum of two letters has variance 2.5, so θ1 = (4 + 4 + 4) / 3 / 2.5 = 1.6, and θ2 = (16 + 0) / 2 / 2.5 = 3.2.
    # With w = 0.5 the divisor is 1 + 0.5 × 4.8 = 3.4.
    wanted = np.zeros(18)
    wanted[[1, 6, 11, 12]], wanted[16:] = 0.25 / 3.4, (0.8 / 3.4, 1.6 / 3.4)
    assert compose(np.array([[0, 1, 2, 3, 0]]), k=2, tiers=2, weight=0.5)[0] == pytest.approx(wanted)


def test_a_row_becomes_its_quartiles_and_the_three_encodings_are_fused():
    rows = rows_of(np.column_stack([np.arange(8)] * 6 + [[0, 0, 0, 0, 1, 1, 1, 1]]))
    letters = fitted(rows, Quartiles()).transform(rows.x)
    assert letters[:, 0].tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert letters[0, -1] < letters[-1, -1]
    fused = fitted(rows, Quartiles(), PseKNC()).transform(rows.x)
    assert [part.sum(axis=1) for part in np.split(fused, [4 + 3, 4 + 16 + 6], axis=1)] == [pytest.approx(1)] * 3


def test_polynomial_imputation_follows_a_curve_and_drops_only_rows_with_a_rare_blank():
    x = np.linspace(0, 1, 400)
    whole = np.column_stack([x, 4 * (x - 0.5) ** 2, np.resize([0.2, 0.8], 400)])
    holed = whole.copy()
    holed[::3, 1], holed[7, 2] = np.nan, np.nan
    filled = fitted(rows_of(holed), PolynomialImputation()).transform(holed)
    assert abs(filled - whole)[:, 1].max() < 0.08  # the mean would be out by 0.67
    assert filled[7, 2] == pytest.approx(0.5, abs=0.05)
    assert np.flatnonzero(~PolynomialImputation().keep(rows_of(holed))).tolist() == [7]


def test_min_max_holds_a_value_beyond_the_training_range_at_the_edge():
    scaled = fitted(rows_of([[10], [30]]), MinMax()).transform(np.array([[0], [15], [99], [np.nan]]))
    np.testing.assert_array_equal(scaled[:, 0], [0, 0.25, 1, np.nan])


def test_near_miss_keeps_the_commoner_rows_that_are_nearest_the_rare_ones():
    rows = rows_of([[0], [1], [2], [3], [9], [4], [8], [5], [7]], [1, 1, 1, 0, 0, 0, 0, 0, 0])
    assert rows.x[NearMiss().keep(rows), 0].tolist() == [0, 1, 2, 3, 4, 5]


def test_after_undersampling_the_chances_add_up_to_the_real_number_of_cases():
    rows = planted(7)
    rows = rows[(rows.y == 0) | (np.arange(len(rows)) % 5 == 0)]
    uncorrected, corrected = (fitted(rows, NearMiss(), Logistic(), *more) for more in ([], [Recalibration()]))
    assert uncorrected.predict_proba(rows.x)[:, 1].sum() > 1.5 * rows.y.sum()
    assert corrected.predict_proba(rows.x)[:, 1].sum() == pytest.approx(rows.y.sum(), rel=0.01)


def test_pca_keeps_as_many_components_as_there_are_sources():
    random = np.random.default_rng(0)
    rows = rows_of(random.normal(size=(300, 2)) @ random.normal(size=(2, 9)))
    components = fitted(rows, PrincipalComponents()).transform(rows.x)
    assert np.corrcoef(components.T) == pytest.approx(np.eye(2))


def test_the_deep_network_has_six_tanh_layers_and_learns_what_no_line_can():
    assert sum(isinstance(layer, torch.nn.Tanh) for layer in networks.SixTanhLayers().untrained(3, 2)) == 6
    x = np.random.default_rng(0).normal(size=(600, 2))
    rows = rows_of(x, x[:, 0] * x[:, 1] > 0)
    called = fitted(rows[:400], DeepNetwork(epochs=25, rate=3e-3)).predict_proba(x[400:]).argmax(axis=1)
    assert (called == rows.y[400:]).mean() > 0.9


def test_repeated_rows_and_one_persons_visits_stay_in_one_fold():
    x = np.array([[1, np.nan], [1, np.nan], [2, 0], [3, 0], *([n, 1] for n in range(36))])
    groups = same_person(x, ["a", "b", "b", "c", *map(str, range(36))])
    held = np.array(folds(labels := (np.arange(40) >= 30).astype(int), groups, 5, seed=0))
    assert (held.sum(axis=0) == 1).all()
    assert len(set(held[:, :3].argmax(axis=0))) == 1
    assert (held @ labels).tolist() == [2] * 5


@pytest.mark.parametrize("classes", [2, 3])
def test_the_measures_agree_with_scikit_learns(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=300)
    chances = softmax(random.normal(size=(300, classes)) + np.eye(classes)[labels], axis=1)
    called, how = chances.argmax(axis=1), {"average": "binary" if classes == 2 else "macro"}
    others = [((labels != one) & (called != one)).sum() / (labels != one).sum() for one in range(classes)]
    wanted = {
        "auc": metrics.roc_auc_score(np.eye(classes)[labels], chances),
        "accuracy": metrics.accuracy_score(labels, called),
        "sensitivity": metrics.recall_score(labels, called, **how),
        "specificity": others[1] if classes == 2 else np.mean(others),
        "precision": metrics.precision_score(labels, called, **how),
        "f1": metrics.f1_score(labels, called, **how),
        "mcc": metrics.matthews_corrcoef(labels, called),
    }
    assert classification(labels, chances) == pytest.approx(wanted, abs=2e-4)
