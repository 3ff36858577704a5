"""The plain way to each study's features, a row a post: stock spaCy, textstat and pandas."""

from collections import Counter

import numpy as np
import pandas as pd

MARKS = [r"\S+", r"\d", "[A-Z]", "[a-z]", "[aeiou]", "http", *'@#!,:"', r"\?", r"\."]
INDICES = [
    *("flesch_reading_ease", "smog_index", "flesch_kincaid_grade", "coleman_liau_index"),
    *("automated_readability_index", "dale_chall_readability_score", "difficult_words"),
    *("linsear_write_formula", "gunning_fog"),
]


def _marks(posts):
    return pd.DataFrame({f"mark_{n}": posts["text"].str.count(m) for n, m in enumerate(MARKS)})


def _tags(posts, without):
    import spacy
    from spacy.parts_of_speech import IDS

    nlp = spacy.load("en_core_web_sm", exclude=["lemmatizer", *without])
    # More processes take seconds to start.
    docs = nlp.pipe(posts["text"], batch_size=256, n_process=-1 if len(posts) > 2000 else 1)
    rows = [Counter(token.pos_ for token in doc) + Counter(entities=len(doc.ents)) for doc in docs]
    return pd.DataFrame(rows, posts.index, [*filter(None, IDS), "entities"]).fillna(0)


def conspiracy(posts):
    import textstat

    indices = {name: posts["text"].map(getattr(textstat, name)) for name in INDICES}
    return _tags(posts, []).assign(**indices).join(_marks(posts))


def hkfake(posts):
    from afinn import Afinn
    from nltk.stem import PorterStemmer

    stem, words = PorterStemmer().stem, posts["text"].str.split()
    stems = words.map(lambda found: len(set(map(stem, found))))
    tags = _tags(posts, ["parser"])
    return tags.assign(stems=stems, sentiment=posts["text"].map(Afinn().score)).join(_marks(posts))


def pan_profile(posts):
    import textstat

    rows = {}
    for (lang, _), feed in posts.groupby(["lang", "user"]):
        textstat.set_lang(lang)
        sets = [set(text.lower().split()) for text in feed["text"]]
        for own, (row, text) in zip(sets, feed["text"].items(), strict=True):
            rows[row] = [
                1 - max(len(own & other) / len(own | other) for other in sets if other is not own),
                textstat.flesch_reading_ease(text),
                *map(text.count, ("#HASHTAG#", "#USER#", "#URL#", "RT ")),
                *(sum(map(kind, text)) for kind in (str.islower, str.isupper, str.isalpha)),
                sum(character in ".,;:!?'\"-()" for character in text),
            ]
    return pd.DataFrame(rows.values(), list(rows)).add_prefix("style_").sort_index()


def embeddings(texts, model):
    """As sentence-transformers does it: float32, sorted by length, padded batches of 32."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModel.from_pretrained(model)
    order = np.argsort([-len(text) for text in texts])
    vectors = np.empty((len(texts), network.config.hidden_size))
    for rows in np.split(order, range(32, len(texts), 32)):
        batch = [texts[row] for row in rows]
        inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            sums = (network(**inputs)[0] * inputs["attention_mask"][..., None]).sum(dim=1)
        vectors[rows] = torch.nn.functional.normalize(sums).numpy()
    return vectors
