import numpy as np
import pytest
from scipy.special import expit

from misinfo_cli.networks.distill.student_calibration import calibrate


@pytest.mark.parametrize(("smoothing", "slopes"), [(0, (1, 1)), (2, (0.55, 0.75))])
def test_mean_scores_match_and_an_unsure_student_is_flattened(smoothing, slopes):
    random = np.random.default_rng(0)
    student = random.normal([-5, -2, 3], 1.5, (5000, 3))
    teacher = random.normal(student, smoothing)
    wanted = expit(teacher).mean(axis=0)
    slope, shifts = calibrate(student, teacher, wanted)
    assert slopes[0] <= slope <= slopes[1]
    assert expit(slope * student + shifts).mean(axis=0) == pytest.approx(wanted, abs=1e-3)
