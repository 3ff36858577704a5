"""The plain way to convert, filter, inspect, draw, translate and score posts."""

import html
from collections import Counter

import pandas as pd

from tests.benchmarks.takedown import SEEDS

NAMES = {"tweetid": "id", "userid": "user", "tweet_time": "time", "tweet_language": "lang"}
NAMES |= {"tweet_text": "text", "is_retweet": "is_repost", "hashtags": "hashtags"}


def convert(path, output):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    posts = table[list(NAMES)].rename(columns=NAMES)
    posts["time"] = pd.to_datetime(posts["time"], utc=True)
    posts["lang"] = posts["lang"].replace("in", "id")
    posts["text"] = posts["text"].map(html.unescape)
    posts["hashtags"] = posts["hashtags"].str.replace(r"[\[\]',#]", "", regex=True)
    posts = posts.assign(label="", handle=table["user_screen_name"])
    others = table.drop(columns=[*NAMES, "user_screen_name"])
    posts.join(others).to_csv(output, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")


def filter_posts(path, output, threshold=100):
    """Count on the hashtag column alone, then read every column and keep the rows."""

    def chunks(**options):
        return pd.read_csv(path, dtype=str, keep_default_na=False, chunksize=200_000, **options)

    def tags_of(chunk):
        cells = chunk["hashtags"][chunk["hashtags"] != "[]"]
        cells = cells.str.replace(r"[\[\]',#]", "", regex=True).str.normalize("NFKC").str.lower()
        return cells.str.split().explode()

    seeds, counts = {seed.lower() for seed in SEEDS}, Counter()
    for chunk in chunks(usecols=["hashtags"]):
        tags = tags_of(chunk)
        seeded = tags[tags.index.isin(tags.index[tags.isin(seeds)])]
        counts.update(seeded.reset_index().drop_duplicates()["hashtags"])
    wanted = seeds | {tag for tag, count in counts.items() if count > threshold}
    for number, chunk in enumerate(chunks()):
        tags = tags_of(chunk)
        kept = chunk.loc[tags.index[tags.isin(wanted)].unique()]
        kept.to_csv(output, mode="a", header=number == 0, index=False)


def inspect(path):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import chi2
    from sklearn.neighbors import NearestNeighbors

    posts = pd.read_csv(path, keep_default_na=False)
    print(posts["text"].str.len().groupby(posts["label"]).describe())
    print(posts.duplicated(["id", "text"]).sum(), posts.groupby("text")["label"].nunique().max())
    words = CountVectorizer(binary=True, ngram_range=(1, 2)).fit_transform(posts["text"])
    print(chi2(words, posts["label"]))
    print(NearestNeighbors(radius=0.25, metric="cosine", n_jobs=-1).fit(words).radius_neighbors())


def clouds(path):
    from wordcloud import WordCloud

    for label, posts in pd.read_csv(path, keep_default_na=False).groupby("label"):
        cloud = WordCloud(width=1200, height=800, max_words=400, collocations=False)
        cloud.generate(" ".join(posts["text"])).to_file(f"{label}.png")


def translate(path, model, prefix):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSeq2SeqLM.from_pretrained(model)
    texts = (prefix + pd.read_csv(path)["text"]).tolist()
    for start in range(0, len(texts), 16):
        batch = tokenizer(texts[start : start + 16], padding=True, return_tensors="pt")
        tokens = network.generate(**batch, max_length=3 * batch["input_ids"].shape[1] + 16)
        print(tokenizer.batch_decode(tokens, skip_special_tokens=True))


def ask_bart(path, pairs):
    """Only the first step of distilling: the teacher's answers."""
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", model="facebook/bart-large-mnli")
    for text in pd.read_csv(path)["text"].sample(pairs, replace=True, random_state=0):
        print(classify(text, ["Wake up!"], multi_label=True))


def score(predictions, truth):
    from sklearn import metrics

    pairs = pd.read_csv(predictions).merge(pd.read_csv(truth), on="id")
    for seed in range(1000):
        draw = pairs.sample(frac=1, replace=True, random_state=seed)
        print(
            metrics.precision_recall_fscore_support(draw["label"], draw["prediction"]),
            metrics.roc_auc_score(draw["label"], draw["probability"]),
        )


def match(path, claims):
    """The nearest claim by the cosine of sentence embeddings."""
    from tests.benchmarks.plain_features import embeddings

    posts, known = pd.read_csv(path)["text"].tolist(), pd.read_csv(claims)["claim"].tolist()
    vectors = embeddings(known + posts, "sentence-transformers/all-MiniLM-L6-v2")
    print(pd.Series((vectors[len(known) :] @ vectors[: len(known)].T).argmax(axis=1)).to_csv())
