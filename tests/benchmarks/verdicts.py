"""The default's `train` and `predict` beside the plain SVM and BERT-base, and one author's verdict.

python -m tests.benchmarks.verdicts
"""

import tempfile
from pathlib import Path

from tests.benchmarks.commands import python
from tests.benchmarks.corpora import CORPORA
from tests.benchmarks.inputs import new_posts
from tests.benchmarks.timing import measure, row

#: BERT-base takes minutes on 6,000 posts, so its rate is the difference between these two.
BERT_POSTS = (20, 220)


def main(folder):
    def cost(command, runs=1):
        return min(measure(command, folder) for _ in range(runs))

    def compare(job, ours, plain, runs=1):
        own, other = cost(f"misinfo {ours} -q", runs), cost(python(plain), runs)
        row(job, own, other, f"{own.wall / other.wall:.1f}")
        return own

    row("job", "default", "plain", "times as long")
    row(*["---"] * 4)
    CORPORA["constraint"].posts()[:6420].to_csv(folder / "posts.csv", index=False)
    compare(
        "`train`, 6,420 posts",
        "hkfake train posts.csv -o m",
        "plain_studies.train('hkfake', 'posts.csv')",
    )
    for count, runs in ((100_000, 1), (6000, 2)):
        new_posts(count).to_csv(folder / "new.csv", index=False)
        ways = "hkfake predict m new.csv", "plain_studies.predict('hkfake', 'new.csv')"
        own = compare(f"`predict`, {count:,} posts", *ways, runs)
    seconds = []
    for count in (*BERT_POSTS[:1], *BERT_POSTS):  # the first run downloads it
        new_posts(count).to_csv(folder / "few.csv", index=False)
        seconds.append(cost(python("plain_studies.bert_base('few.csv')")).wall)
    bert = seconds[1] + (seconds[2] - seconds[1]) / (BERT_POSTS[1] - BERT_POSTS[0]) * 6000
    row("the same, beside BERT-base", own, f"{bert:.0f} s", f"1/{bert / own.wall:.0f}")

    feeds = CORPORA["pan20-en"].posts()
    feeds[:3000].to_csv(folder / "feeds.csv", index=False)
    feeds[-100:].drop(columns="lang").to_csv(folder / "one.csv", index=False)
    cost("misinfo pan-profile train feeds.csv -o m -q")
    compare(
        "one author, beside `import pandas`",
        "pan-profile predict m one.csv --judge-all",
        "import pandas",
        3,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
