"""schema.org's ClaimReview, as fact-checkers publish it, as flat records."""

import re
from collections.abc import Iterator
from typing import Any

#: Each column, with the places where it may be: schema.org's, then Google's Fact Check API's.
_FIELDS = {
    "claim": ("claimReviewed", "itemReviewed.text", "itemReviewed.name", "text"),
    "title": ("headline", "name", "title"),
    "verdict": ("reviewRating.alternateName", "reviewRating.name", "textualRating"),
    "url": ("url",),
    "publisher": ("author.name", "publisher.name", "publisher.site"),
    "date": ("datePublished", "reviewDate"),
    "claimant": ("itemReviewed.author.name", "claimant"),
}
_TAG = re.compile(r"</?(?:a|b|br|em|i|p|span|strong)\b[^<>]*>")


def claim_reviews(value: Any) -> Iterator[dict[str, str]]:
    """Every review in a JSON value, be it alone, in a page's `@graph` or in a `DataFeed`."""
    if isinstance(value, dict) and (
        "claimReviewed" in value or value.get("@type") == "ClaimReview"
    ):
        yield _record(value)
    elif isinstance(value, dict) and "text" in value and value.get("claimReview"):
        yield _record(value | _first(value["claimReview"]))
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from claim_reviews(inner)


def _record(review: dict[str, Any]) -> dict[str, str]:
    record = {
        name: next(filter(None, (_text_at(review, path) for path in paths)), "")
        for name, paths in _FIELDS.items()
    }
    # A rating may come as a number alone, which means little without its scale.
    rating, best = (
        _text_at(review, f"reviewRating.{key}") for key in ("ratingValue", "bestRating")
    )
    record["verdict"] = record["verdict"] or " of ".join(filter(None, [rating, rating and best]))
    return record


def _text_at(value: Any, path: str) -> str:
    for key in path.split("."):
        value = _first(value.get(key)) if isinstance(value, dict) else None
    if isinstance(value, dict):  # JSON-LD's text with a language
        value = value.get("@value")
    return "" if value is None else _TAG.sub("", str(value))


def _first(value: Any) -> Any:
    """JSON-LD allows a list wherever it allows one value."""
    return next(iter(value), None) if isinstance(value, list) else value
