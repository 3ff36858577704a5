from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.features.personality import (
    TRAITS,
    Reference,
    open_reference,
    percentiles,
    score_posts,
)
from misinfo_cli.networks.encoders.embeddings import embed
from tests.tiny_models import tiny_encoder


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("personality")
    centres = np.repeat([[0.0], [0.5], [0.25]], 52, axis=1)
    model = str(tiny_encoder(folder / "encoder"))
    made = Reference(model, None, ["en", "es", "other"], np.eye(52, 32), centres, centres + 0.5)
    (folder / "reference").write_bytes(made.to_bytes())
    return folder / "reference"


def test_the_traits_are_watsons(shared):
    listed = pd.read_csv(shared / "personality" / "watson_traits.csv", keep_default_na=False)
    ours = [[name, trait.kind, trait.parent or ""] for name, trait in TRAITS.items()]
    assert ours == listed[["trait_id", "kind", "parent"]].to_numpy().tolist()


def test_every_pole_has_statements_in_both_languages():
    statements = pd.read_csv(Path(__file__).parents[2] / "examples/personality/statements.csv")
    counts = statements.groupby(["trait", "pole"])[["en", "es"]].nunique()
    assert set(counts.index) == {(trait, pole) for trait in TRAITS for pole in ("high", "low")}
    assert (counts == 3).all(axis=None)


def test_the_bundled_reference_pins_its_encoder():
    bundled = open_reference()
    assert len(bundled.revision) == 40
    assert bundled.languages == ["en", "es", "other"]
    assert np.linalg.norm(bundled.directions, axis=1) == pytest.approx(1)


def test_a_score_is_a_projection_less_its_languages_centre(reference):
    texts = ["we lie", "#USER# we lie #URL#", "we lie", "#URL#"]
    scores = score_posts(texts, ["en", "es", "fr", "en"], reference=reference)
    first = embed(["we lie"], model=open_reference(reference).model)[0, 0]
    assert list(scores) == list(TRAITS)
    assert scores.iloc[:3, 0].tolist() == pytest.approx([first, first - 0.5, first - 0.25])
    assert scores.iloc[3].isna().all()
    assert score_posts([], [], reference=reference).shape == (0, 52)


def test_percentiles_use_the_authors_language(reference):
    means = pd.DataFrame(dict.fromkeys(TRAITS, (0, 1, 1, 0.75, np.nan)), index=list("abcde"))
    ranks = percentiles(means, ["en", "en", "es", "fr", "en"], reference=reference)
    expected = {"a": 0.5, "b": 0.9772, "c": 0.8413, "d": 0.8413, "e": np.nan}
    assert ranks["need_love"].to_dict() == pytest.approx(expected, abs=1e-4, nan_ok=True)


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=6))
def test_a_percentile_keeps_order_and_ignores_the_other_authors(scores):
    means = pd.DataFrame(dict.fromkeys(TRAITS, tuple(sorted(scores))))
    ranks = percentiles(means, ["es"] * len(means))
    assert ranks.iloc[:1].equals(percentiles(means.iloc[:1], ["es"]))
    assert (np.diff(ranks, axis=0, prepend=0, append=1) >= -1e-15).all()


def test_a_damaged_reference_is_refused(reference, tmp_path):
    whole = open_reference(reference)
    misfits = ({"spreads": 0 * whole.spreads}, {"languages": ["en"]}, {"directions": np.eye(3)})
    for data in (b"", whole.to_bytes()[:300], *(replace(whole, **m).to_bytes() for m in misfits)):
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(InputError, match="not a usable personality reference"):
            open_reference(tmp_path / "bad")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lang", "tense", "easy"),
    [
        ("en", "terrified about my exam, my stomach hurts", "lovely calm evening by the lake"),
        ("es", "me aterra el examen, me duele la tripa", "qué tarde tan serena junto al lago"),
    ],
)
def test_the_bundled_directions_point_the_right_way(lang, tense, easy):
    scores = score_posts([tense, easy], [lang] * 2)[["big5_neuroticism", "facet_anxiety"]]
    assert (scores.iloc[0] > scores.iloc[1] + 0.1).all()
