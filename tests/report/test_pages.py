import pandas as pd
import pytest

from misinfo_cli.report.charts import bars
from misinfo_cli.report.page import Page, Section, save_figures, write_page
from misinfo_cli.studies.synthetic import conspiracy_posts, event_posts

HOSTILE = "<script>alert(1)</script> $x^{$ 香港"


def test_users_text_stays_text(tmp_path):
    section = Section(
        HOSTILE, HOSTILE, bars([HOSTILE], [1], "n"), pd.DataFrame({HOSTILE: [HOSTILE]})
    )
    page = Page(HOSTILE, HOSTILE, [section])
    write_page(page, tmp_path / "page.html", {HOSTILE: HOSTILE})
    html = (tmp_path / "page.html").read_text()
    assert "<script" not in html
    assert "&lt;script&gt;" in html
    save_figures(page, tmp_path / "figures")
    assert sorted(path.suffix for path in (tmp_path / "figures").iterdir()) == [".pdf", ".png"]


@pytest.mark.parametrize(
    ("study", "posts", "titles"),
    [
        (
            "conspiracy",
            conspiracy_posts(authors=20),
            ["SHAP values: emotions", "groups ranked", "top features", "Idioms by class"],
        ),
        ("hkfake", event_posts(authors=16), ["What else would score this?", "Length alone scores"]),
    ],
    ids=["conspiracy", "hkfake"],
)
def test_every_commands_page(misinfo, tmp_path, study, posts, titles):
    posts.to_csv(path := tmp_path / "posts.csv", index=False)
    model, verdicts = tmp_path / "model", tmp_path / "verdicts.csv"

    def page(*command):
        result = misinfo(*command, "--report", tmp_path / "page.html")
        assert result.code == 0, result.err
        html = (tmp_path / "page.html").read_text()
        assert ("scored by student" in html) == (command[0] == "conspiracy")
        assert "<h2>Methods</h2>" in html
        return html

    quick = "--classifier", "logistic", "--jobs", 1
    evaluation = page(study, "evaluate", path, *quick)
    assert all(title in evaluation for title in [*titles, "was right for", "SHA-256", "Seed"])
    assert "leans most on" in page(study, "train", path, "-o", model, *quick)
    assert "add up to the log-odds" in page(study, "explain", model, path, "--jobs", 1)
    assert "like the training data" in page(
        study, "predict", model, path, "-o", verdicts, "--jobs", 1
    )
    assert "Confusion matrix" in page("score", verdicts, path)
    assert "95% interval" in page(study, "estimate", model, path, "--by", "label", "--jobs", 1)


def test_a_long_name_is_wrapped_and_not_cut():
    name = "agreement with “pulling the wool over our eyes” in the upper quarter of posts"
    [label] = bars([name], [1], "n").axes[0].get_yticklabels()
    assert "\n" in label.get_text()
    assert label.get_text().split() == name.split()
