import io

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.features.personality import TRAITS
from misinfo_cli.report.study.feature_charts import big_five, sunburst


def test_the_sunburst_names_every_trait_with_its_percentile():
    author = pd.Series(dict.fromkeys(TRAITS, 0.5) | {"need_love": 0.06, "facet_trust": np.nan})
    texts = [text.get_text() for text in sunburst(author).axes[0].texts]
    assert len(texts) == 52 + 2
    assert {"Love 6%", "Trust –", "Openness\n50%", "Needs"} <= set(texts)


def test_the_big_five_are_each_classes_means():
    table = pd.DataFrame(dict.fromkeys(TRAITS, (0.2, 0.9, 0.4)), index=list("abc"))
    figure = big_five(table, pd.Series(["$^$", "_real", "$^$"]))
    figure.savefig(io.BytesIO(), dpi=20)
    axes = figure.axes[0]
    assert [bar.get_height() for bar in axes.patches] == pytest.approx([0.3] * 5 + [0.9] * 5)
    assert [text.get_text() for text in axes.get_legend().texts] == ["$^$ (n = 2)", "_real (n = 1)"]
