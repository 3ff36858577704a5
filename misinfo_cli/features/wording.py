"""Features' names in plain words."""

import numpy as np

_STATISTICS = {
    "mean": "{} in the average post",
    "median": "{} in the middle post",
    "std": "variation in {} between posts",
    "min": "the least {} in any post",
    "max": "the most {} in any post",
    "q1": "{} in the lower quarter of posts",
    "q3": "{} in the upper quarter of posts",
}
_PREFIXES = {
    "idiom": "agreement with “{}”",
    "emotion": "{}",
    "feed": "{}",
    "num": "{}",
    "avg": "mean {}",
    "big5": "the trait {}",
    "facet": "the trait {}",
    "need": "the need for {}",
    "value": "the value {}",
}
_NAMES = {
    "hash_avg": "hashtags a post",
    "usr_avg": "mentions a post",
    "url_avg": "links a post",
    "retweet": "share of reposts",
    "lower": "lower-case letters a post",
    "upper": "capital letters a post",
    "alpha": "letters a post",
    "diversity": "variety between posts",
    "feed_cut_off": "ellipses",
    "feed_title_words": "capitalised words",
    "feed_shouted_words": "words in capitals",
    "feed_link_endings": "links at the end",
}


def plain_name(column: str) -> str:
    """`num_lower_case_words_min` is `the least lower case words in any post`."""
    stem, _, last = column.rpartition("_")
    if stem and last in _STATISTICS:
        return _STATISTICS[last].format(plain_name(stem))
    first, _, rest = column.partition("_")
    if column not in _NAMES and rest and first in _PREFIXES:
        return _PREFIXES[first].format(rest.replace("_", " "))
    return _NAMES.get(column, column.replace("_", " "))


def describe_value(column: str, value: float, usual: float) -> str:
    """A unit's value of a feature, beside the training units' median."""
    if np.isnan(value):
        return f"{plain_name(column)}: unknown"
    own, median = (
        f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}" for number in (value, usual)
    )
    return f"{plain_name(column)}: {own}, " + ("as usual" if own == median else f"usually {median}")
