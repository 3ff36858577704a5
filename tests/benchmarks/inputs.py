"""A small and a large input for every command, under the same names in two folders."""

import shutil

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.crimes.series import read_crimes
from misinfo_cli.hatecrime.pairing import weekly_counts
from misinfo_cli.hatecrime.trends.searches import read_searches
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables.reader import read_table
from tests.benchmarks.takedown import SEEDS, write_takedown
from tests.benchmarks.timing import DATA

#: The small number, then the large one.
SIZES = {
    "takedown rows": (1000, 1_000_000),
    "PAN authors of 100 posts": (48, 600),
    "labelled posts": (300, 3000),
    "new posts": (300, 30_000),
    "posts to explain or match": (300, 3000),
    "posts to translate": (16, 160),
    "pairs for BART": (180, 540),
    "predictions": (100, 10_000),
    "terms": (1, 36),
    "terms for the CNN": (1, 8),
    "downloads": (1, 10),
}


def crimes_and_searches():
    """Michigan's crimes, and real searches of other years: as they are, backwards and rotated."""
    crimes = read_crimes([DATA / "fbi/michigan_2015_2019.csv"])
    counts = weekly_counts(crimes, "monday", part_weeks=True)
    real = read_searches([DATA / "trends/conspiracy_2020_2025"]).table.dropna().to_numpy()
    real = np.resize(real, (len(counts), real.shape[1]))
    terms = np.hstack([real, real[::-1], np.roll(real, 100, axis=0)])[:, :36]
    return counts, pd.DataFrame(terms, counts.index).add_prefix("term ")


def new_posts(count):
    """CONSTRAINT's validation posts, made distinct by a number, and with no language column."""
    posts = pd.concat(read_posts(DATA / "constraint/validation.csv"))[["text", "label"]]
    posts = posts.iloc[np.resize(np.arange(len(posts)), count)].reset_index(drop=True)
    return posts.assign(id=posts.index, text=posts["text"] + " " + posts.index.astype(str))


def write_inputs(folder, large):
    size = {name: numbers[large] for name, numbers in SIZES.items()}

    def save(table, name):
        table.to_csv(folder / name, index=False)

    write_takedown(folder / "takedown.csv", size["takedown rows"])
    (folder / "seeds.txt").write_text("\n".join(SEEDS), encoding="utf-8")
    (folder / "idioms.txt").write_text("Wake up!\n", encoding="utf-8")

    pan = pd.concat(read_posts(DATA / "pan20/training.zip"))
    save(_some_authors(pan, size["PAN authors of 100 posts"]), "pan.csv")
    posts = pd.concat(read_posts(DATA / "constraint/train.csv"))[["id", "text", "label"]]
    save(posts[: size["labelled posts"]], "posts.csv")
    save(posts[["id", "label"]][:100], "sheet.csv")
    save(new_posts(size["new posts"]), "new.csv")
    save(new_posts(size["posts to explain or match"]), "some.csv")
    save(posts[: size["posts to translate"]].assign(lang="en"), "few.csv")
    save(posts[: size["pairs for BART"]], "lessons.csv")

    chances = np.random.default_rng(0).random(size["predictions"])
    guesses = pd.DataFrame({"id": range(len(chances)), "probability": chances})
    save(guesses.assign(prediction=(chances > 0.5) * 1), "guesses.csv")
    save(guesses[["id"]].assign(label=guesses["id"] % 2), "truth.csv")

    incidents = "hate_crime_1991_2020.zip" if large else "michigan_2015_2019.csv"
    save(read_table(DATA / "fbi" / incidents), "incidents.csv")
    counts, searches = crimes_and_searches()
    counts.to_csv(folder / "weekly.csv")
    counts[: None if large else 104].to_csv(folder / "series.csv")
    searches.iloc[:, : size["terms"]].to_csv(folder / "searches.csv")
    searches.iloc[:, : size["terms for the CNN"]].to_csv(folder / "cnn.csv")
    (folder / "downloads").mkdir()
    for file in sorted((DATA / "trends/conspiracy_2020_2025").iterdir())[-size["downloads"] :]:
        shutil.copyfile(file, folder / "downloads" / file.name)
    return size


def _some_authors(posts, count):
    """Equally many of each language and class."""
    authors = posts.drop_duplicates("user").groupby(["lang", "label"])
    return posts[posts["user"].isin(authors.head(count // authors.ngroups)["user"])]
