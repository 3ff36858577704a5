import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.explore.claims.reading import read_claims

TWO = ["Garlic cures measles, and mumps", "Ballots were dumped, then burned"]


@pytest.fixture
def read(tmp_path):
    def call(name, content, *columns):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_claims(tmp_path / name, columns)

    return call


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("claims.txt", "\n".join(TWO)),
        ("claims.txt", f"# From March\r\n{TWO[0]}\r\n\r\n  {TWO[1]}\r\n{TWO[0]}\r\n"),
        ("claims.csv", f"Claim\n{TWO[0]}\n{TWO[1]}\n"),
        ("claims.csv", f'"{TWO[0]}"\n"{TWO[1]}"\n'),
        ("claims.json", TWO),
        ("claims.json", {"claims": TWO}),
        ("claims.json", [{"claim": claim} for claim in TWO]),
    ],
)
def test_a_list_is_numbered_and_headed_by_its_texts(read, name, content):
    claims = read(name, content)
    assert claims.table.to_dict("list") == {"claim_id": ["1", "2"], "claim": TWO}
    assert claims.headings == TWO


def test_other_text_is_compared_and_remarks_only_come_along():
    table = pd.DataFrame(
        {
            "ID": [7, 8],
            "Claim": TWO,
            "Title": ["Garlic", "Ballots"],
            "retelling": ["A clove a day heals it", "They threw the votes away"],
            "Verdict": ["This is wrong in every way", "There is no sign of this"],
            "link": ["https://example.org/a", "https://example.org/b"],
        }
    )
    claims = read_claims(table)
    assert claims.text_columns == ("claim", "Title", "retelling")
    assert list(claims.table) == ["claim_id", "claim", "Title", "retelling", "Verdict", "link"]
    assert claims.headings == ["7", "8"]
    assert read_claims(table.iloc[:, ::-1]).text_columns == claims.text_columns
    chosen = read_claims(table, ["retelling", "title"])
    assert chosen.text_columns == ("claim", "Title")
    assert chosen.table["claim"][0] == "A clove a day heals it"


REVIEW = {
    "@type": "ClaimReview",
    "claimReviewed": "<b>Garlic</b> &amp; vinegar cure measles",
    "url": "https://example.org/garlic",
    "datePublished": "2021-03-01",
    "author": [{"@type": "Organization", "name": "Checkers"}],
    "reviewRating": {"ratingValue": 1, "alternateName": "False"},
    "itemReviewed": {"@type": "Claim", "author": {"name": "A blog"}},
}
SEARCHED = {
    "text": "Garlic & vinegar cure measles",
    "claimant": "A blog",
    "claimReview": [
        {
            "publisher": {"name": "Checkers"},
            "url": "https://example.org/garlic",
            "reviewDate": "2021-03-01",
            "textualRating": "False",
        }
    ],
}


@pytest.mark.parametrize(
    "content",
    [
        REVIEW,
        [{"@type": "WebPage", "name": "Home"}, REVIEW],
        {"@graph": [{"@type": "WebPage", "name": "Home"}, REVIEW]},
        {"@type": "DataFeed", "dataFeedElement": [{"item": [REVIEW]}, {"item": None}]},
        {"claims": [SEARCHED], "nextPageToken": "x"},
    ],
)
def test_claim_review_in_each_wrapping(read, content):
    assert read("reviews.json", content).table.to_dict("records") == [
        {
            "claim_id": "1",
            "claim": "Garlic & vinegar cure measles",
            "title": "",
            "verdict": "False",
            "url": "https://example.org/garlic",
            "publisher": "Checkers",
            "date": "2021-03-01",
            "claimant": "A blog",
        }
    ]


def test_a_rating_without_words_keeps_its_scale(read):
    review = REVIEW | {"reviewRating": {"ratingValue": 0, "bestRating": 5}}
    assert read("a.json", review).table["verdict"][0] == "0 of 5"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '// exported\n[{"claim": "Garlic"}]', "is not JSON"),
        ("a.txt", "", "holds no claims"),
        ("a.csv", "id,claim\n", "holds no claims"),
        ("a.json", {"@type": "WebPage", "name": "Home"}, "holds no claims"),
        ("a.csv", "id,rumeur\n1,Garlic cures\n", "no 'claim' column"),
        ("a.txt", "id\trumeur\n1\tGarlic cures\n", "no 'claim' column"),
        ("a.csv", "id,claim\n1,Garlic cures\n1,Ballots dumped\n", "line 3: the id '1'"),
        ("a.csv", "id,claim\n1,Garlic cures\n2,Dumped, then, burned\n3,Masts\n", "line 3"),
        ("a.json", '[{"claim": "Garlic"}, {"cla', "broken or cut off"),
    ],
)
def test_bad_files_are_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@given(
    st.lists(
        st.from_regex(r'[A-Z][a-z]+ [a-zé,;" ]{0,20}z', fullmatch=True), unique=True, min_size=1
    )
)
def test_typed_lines_come_back_as_they_are(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("claims") / "claims.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    assert read_claims(path).table["claim"].tolist() == lines
