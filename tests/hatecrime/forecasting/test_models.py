import numpy as np
import pytest

from misinfo_cli.hatecrime.forecasting.models import ssim

MODELS = "lstm cnn adaboost random_forest mlp linear_regression decision_tree constant seasonal"


def test_ssim_rewards_matching_peaks():
    truth = np.random.default_rng(0).uniform(20, 80, (40, 4))
    assert ssim(truth, truth) == pytest.approx(1)
    assert abs(ssim(truth, np.full_like(truth, 50))) < 0.05
    assert ssim(truth, 100 - truth) < -0.9


@pytest.mark.slow
def test_michigan_gives_the_papers_baseline(misinfo, shared, tmp_path):
    file, page = shared / "fbi/michigan_2015_2019.csv", tmp_path / "page.html"
    table = misinfo(
        "hatecrime",
        "models",
        file,
        "--week-start",
        "monday",
        "--protocol",
        "paper",
        "--report",
        page,
    ).table
    assert list(table.columns) == ["model", "mae", "ssim"]
    errors = table.set_index("model")["mae"]
    assert errors["cnn"] == pytest.approx(12.18, abs=0.5)
    assert errors["constant"] == pytest.approx(12.52, abs=0.005)
    assert "Forecasts against truth" in page.read_text()


@pytest.mark.slow
def test_every_model_is_scored_under_the_sound_protocol_by_default(misinfo, small_study):
    result = misinfo("hatecrime", "models", small_study[0])
    assert result.table["model"].tolist() == MODELS.split()
    assert result.table["mae"].between(1, 100).all()
    assert "flatters" not in result.err
