"""Every choice that decides which posts count and what is computed from them."""

from dataclasses import dataclass
from pathlib import Path

from misinfo_cli.networks import hub

NO_ENCODER = "none"


@dataclass(frozen=True)
class Settings:
    """A model file stores these, with a copy of each file that they name.

    A field that is added later needs a default under which older models predict as before.
    """

    reposts: bool = True
    english_only: bool = False
    min_posts: int = 1
    #: The latest so many posts of an author count; 0 is all of them.
    max_posts: int = 0
    undersample: bool = False

    groups: tuple[str, ...] = ()
    #: A file like the bundled tagger's, or a spaCy model's name or folder.
    tagger: Path | str | None = None
    scorer: str = "student"
    student: Path | None = None
    idioms: tuple[str, ...] | None = None
    zero_shot_model: str = hub.ZERO_SHOT_MODEL
    zero_shot_revision: str | None = None
    bfloat16: bool = False
    personality: Path | None = None

    #: The smallest and the largest n; None is "choose inside the fold".
    char_ngrams: tuple[int, int] | None = None
    word_ngrams: tuple[int, int] | None = None
    #: Raw counts after the n-gram paper's clean-up, in place of TF-IDF on the whole text.
    paper_ngrams: bool = False
    #: Count n-grams under PAN's masks, so that masked and raw posts look alike.
    masked_ngrams: bool = False

    encoder: str = hub.ENCODER_MODEL
    encoder_revision: str | None = None

    def scorer_name(self) -> str:
        """What made the emotion and idiom scores; empty if there are none."""
        if not {"emotions", "idioms"} & set(self.groups):
            return ""
        return self.zero_shot_model if self.scorer == "exact" else self.scorer
