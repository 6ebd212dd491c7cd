import re

from django.urls import reverse

from predictor.models import TrainedModel
from predictor.views import card_plots
from predictor.views.plots import BOTTOM, LEFT, RIGHT, TOP


def test_a_nurse_reads_the_active_models_own_figures(as_nurse, score, shipped):
    page = as_nurse.get(reverse("active_card"))
    text, phone = " ".join(re.sub("<.+?>", " ", page.text).split()), shipped.about["held_out"]["tiers"]["phone"]
    assert "trained on US adults and has had no clinical review" in text
    assert f"missed {phone['missed']} cases, and the ADA test missed {phone['ada_missed']}" in text
    assert "{:.3f} {:.3f}–{:.3f}".format(phone["auc"], *phone["intervals"]["auc"]) in text
    assert re.findall(r"<figcaption><b>(.+?)</b>", page.text) == [
        *("Cases found against tests done", "ROC curve", "Diabetes", "Prediabetes"),
        *("K-means clusters", "Dendrogram", "Elbow") * 2,
    ]
    for group in ("Female", "Male", "Under 40", "60 and over", "Asian", "Black", "Hispanic or Latino", "White"):
        assert re.search(rf"{group} \d+ cases in [\d,]+ 0\.\d\d 0\.\d\d–0\.\d\d \d+ % \d+–\d+", text), group


def test_each_kind_of_group_adds_up_to_everyone(shipped):
    groups, held_out = shipped.about["card"]["subgroups"]["phone"], shipped.about["held_out"]
    for kind in (groups[:2], groups[2:5], groups[5:]):
        assert [sum(group[n] for group in kind) for n in ("people", "cases")] == [held_out["people"], held_out["cases"]]
    found = sum(round(group["found"][0] * group["cases"]) for group in groups[:2])
    assert found == held_out["cases"] - held_out["tiers"]["phone"]["missed"]


def test_every_line_stays_inside_its_plot(as_nurse, score):
    context = as_nurse.get(reverse("model_card", args=[TrainedModel.objects.get(questionnaire="screening").pk])).context
    plots = [*context["finding_plots"], *context["calibration_plots"], *context["graders"][0]["plots"]]
    points = [point for plot in plots for *_, path in plot.series for point in re.findall(r"[ML](\S+) ([-\d.]+)", path)]
    assert len(points) > 500
    assert all(LEFT <= float(x) <= RIGHT and TOP <= float(y) <= BOTTOM for x, y in points)


def test_the_dendrogram_joins_the_branches_that_were_merged():
    clusters = {"centroids": [0, 1, 5, 9], "sizes": [1] * 4, "merges": [[0, 1], [2, 2], [1, 4]], "elbow": [1, 0.2, 0.1]}
    plot = card_plots.severity({"cuts": [3, 7], "clusters": clusters})[1]
    paths = {style: path for style, _, path in plot.series}

    def line(*points):
        return "L".join(f"{plot.x.place(x, LEFT, RIGHT)} {plot.y.place(y, BOTTOM, TOP)}" for x, y in points)

    assert line((0, 1), (1, 1)) in paths["low"]
    assert line((3, 0), (3, 2)) in paths["high"]
    assert line((0.5, 4), (2.5, 4)) in paths["across"]


def test_before_any_model_is_stored_the_card_says_so(as_nurse):
    assert "once a scoring worker has started" in as_nurse.get(reverse("active_card")).text
