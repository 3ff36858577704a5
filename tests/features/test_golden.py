"""Features are part of the model format: a new version of a library must not move them.

The tables in `golden/` are what version 0.2.0 computed. Never regenerate them.
"""

from pathlib import Path

import pandas as pd
import pytest

GOLDEN = Path(__file__).parent / "golden"


@pytest.mark.parametrize(
    ("study", "groups", "tolerance"),
    [
        ("conspiracy", "linguistic,feed", 1e-9),
        # int8 arithmetic rounds differently by processor and by version of onnxruntime.
        ("conspiracy", "emotions,idioms", 0.08),
        ("hkfake", "morphology,vocabulary,parts-of-speech,sentiment", 1e-9),
        ("pan-profile", "style", 1e-9),
    ],
)
def test_features_keep_their_values(misinfo, study, groups, tolerance):
    found = misinfo(study, "features", GOLDEN / "posts.csv", "--per-post", "--groups", groups).table
    expected = pd.read_csv(GOLDEN / f"{groups.partition(',')[0]}.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=tolerance)
