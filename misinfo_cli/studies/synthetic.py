"""Synthetic posts with planted effects, for the demo and the tests. No real person wrote them."""

import random
from collections.abc import Callable, Sequence

import pandas as pd

_ENGLISH = (
    "the council|my neighbour|the school board|our team|the new mayor|the bus company|my sister",
    "approved|talked about|postponed|asked about|paid for|looked into|announced",
    "the bridge repairs|a festival|the water report|the library hours|a new clinic|the budget",
    "this morning|last week|after lunch|on Tuesday|in the rain|before the game|once again",
)
_SPANISH = (
    "el alcalde|mi vecina|la escuela|nuestro equipo|la empresa|mi hermano|el gobierno",
    "aprobó|comentó|aplazó|revisó|pagó|anunció|presentó",
    "las obras del puente|la fiesta|el informe del agua|una clínica nueva|el presupuesto",
    "esta mañana|la semana pasada|después de comer|el martes|bajo la lluvia|otra vez",
)
_NAMES = (["ka", "ro", "mi", "ten", "su", "bel", "dor", "vi", "na", "los"],) * 3

#: What conspiracy authors say more often.
SUSPICIONS = (
    "Why are they hiding the truth from us?",
    "Is it all a cover-up?",
    "Will nobody tell me what is really going on there?",
    "Who is secretly pulling the strings?",
)
_PLEASANTRIES = (
    "It was good to hear some news.",
    "We had coffee there afterwards.",
    "I will read more about it when I get home.",
    "Someone kindly sent me the notes.",
)
#: Invented claims, by their ids.
CLAIMS = {
    "lizards": "Lizards in disguise secretly run the town council.",
    "tunnels": "Secret tunnels under the library lead to a hidden prison.",
    "weather": "The government controls the weather with a machine.",
}
_DEBUNKINGS = ("No, that is a silly rumour.", "I checked, and it is false.", "Or so a hoax says.")
#: What spreaders say more often.
BAIT = {"en": "shocking", "es": "increíble"}
#: The hashtag that a user would know, one that travels with it, and one that does not.
SEED_TAG, COMPANION_TAG, UNRELATED_TAG = "harbourvote", "pierfive", "weekendrecipes"


def conspiracy_posts(seed: int = 0, authors: int = 80, posts: int = 15) -> pd.DataFrame:
    """Planted: conspiracy authors more often add one of the `SUSPICIONS`."""

    def write(chance: random.Random, positive: bool) -> str:
        remarks = SUSPICIONS if chance.random() < (0.4 if positive else 0.08) else _PLEASANTRIES
        return f"{_sentence(chance, 'en')}. {chance.choice(remarks)}"

    return _feeds(seed, "en", authors, posts, ("control", "conspiracy"), write)


def spreader_posts(seed: int = 0, authors: int = 60, posts: int = 25) -> pd.DataFrame:
    """Planted, in English and in Spanish: spreaders post more links, and more often say `BAIT`."""

    def feeds(lang: str) -> pd.DataFrame:
        def write(chance: random.Random, positive: bool) -> str:
            bait = f", {BAIT[lang]}" * (chance.random() < (0.3 if positive else 0.04))
            link = " https://example.org/a" * (chance.random() < (0.6 if positive else 0.35))
            return _sentence(chance, lang) + bait + link

        return _feeds(seed, lang, authors, posts, ("0", "1"), write)

    return pd.concat(map(feeds, BAIT), ignore_index=True)


def event_posts(seed: int = 0, authors: int = 120, posts: int = 10) -> pd.DataFrame:
    """Planted: fake posts more often end in exclamation marks; a third are not on the event."""

    def write(chance: random.Random, positive: bool) -> str:
        ending = (
            "!" * chance.randint(1, 3) if chance.random() < (0.85 if positive else 0.1) else "."
        )
        tags = chance.choice([[SEED_TAG, COMPANION_TAG], [COMPANION_TAG], [UNRELATED_TAG]])
        return " ".join([_sentence(chance, "en") + ending, *(f"#{tag}" for tag in tags)])

    return _feeds(seed, "en", authors, posts, ("real", "fake"), write)


def collection(interest: pd.Series, seed: int = 0, posts_a_week: int = 40) -> pd.DataFrame:
    """Planted: conspiracy posts on the `CLAIMS` rise and fall with `interest`, a weekly series.

    Some other posts debunk the same claims.
    """
    chance = random.Random(seed)
    rows: list[tuple[object, ...]] = []
    for week, level in (interest / interest.mean()).items():
        for _ in range(posts_a_week):
            positive, claim = (
                chance.random() < 0.15 * level**2,
                chance.choice(list(CLAIMS.values())),
            )
            if positive:
                remark = chance.choice(
                    [f"{claim} {chance.choice(SUSPICIONS)}", chance.choice(SUSPICIONS)]
                )
            else:
                debunking = f"{claim} {chance.choice(_DEBUNKINGS)}"
                remark = debunking if chance.random() < 0.08 else chance.choice(_PLEASANTRIES)
            # A few posts give no sign of their class, as in real data.
            text = f"{_sentence(chance, 'en')}. {remark if chance.random() < 0.85 else ''}".strip()
            time = pd.Timestamp(week) + pd.Timedelta(minutes=chance.randrange(7 * 24 * 60))
            label = "conspiracy" if positive else "other"
            rows.append((f"t{len(rows)}", f"user{chance.randrange(3000)}", time, "en", text, label))
    return pd.DataFrame(rows, columns=["id", "user", "time", "lang", "text", "label"])


def _sentence(chance: random.Random, lang: str) -> str:
    words = " ".join(chance.choice(part.split("|")) for part in (_ENGLISH, _SPANISH)[lang == "es"])
    # Made-up names keep unrelated posts from being near-copies.
    names = ["".join(map(chance.choice, _NAMES)).title() for _ in range(4)]
    company = "{}, {} {} con {} {}" if lang == "es" else "{}, {} {} with {} {}"
    return company.format(words.capitalize(), *names)


def _feeds(
    seed: int,
    lang: str,
    authors: int,
    posts: int,
    labels: Sequence[str],
    write: Callable[[random.Random, bool], str],
) -> pd.DataFrame:
    chance = random.Random(f"{seed} {lang} {labels}")
    rows = [
        (f"{user}-{number}", user, lang, write(chance, bool(author % 2)), labels[author % 2])
        for author in range(authors)
        for user in [f"{lang}{seed}_{author:03}"]
        for number in range(posts)
    ]
    return pd.DataFrame(rows, columns=["id", "user", "lang", "text", "label"])
