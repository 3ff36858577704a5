"""Add this format version's golden models and their predictions. Existing files are left alone."""

import os
from dataclasses import replace
from pathlib import Path

from misinfo_cli import api
from misinfo_cli.engine.members import EmbeddingMember, NgramMember
from misinfo_cli.engine.model.model import FORMAT
from misinfo_cli.engine.study import Method
from misinfo_cli.io.tables.output import write_table
from misinfo_cli.studies import find_study
from misinfo_cli.studies.synthetic import event_posts, spreader_posts

SMALL = {"char_ngrams": (1, 2), "word_ngrams": (1, 1)}
EVENT, FEEDS = event_posts(authors=30, posts=6), spreader_posts(authors=16, posts=20)
FOUR = EVENT.assign(
    label=EVENT["label"] + EVENT["text"].str.contains("#week").map({True: "-off", False: ""})
)
#: A tiny random encoder would not earn a place in the usual stack.
STAGES = Method({"embeddings": EmbeddingMember(), "ngrams": NgramMember(slow=True)})
IN_STAGES = replace(find_study("conspiracy"), methods={"stack": STAGES})
#: Between them and format 1's, which migrate to this format's classes, they hold every tag.
MODELS = {
    "stack": ("pan-profile", FEEDS, SMALL),
    "embeddings": (IN_STAGES, EVENT, {"per_post": True, "encoder": "encoder", **SMALL}),
    "transformer": ("hkfake", EVENT, {"method": "transformer", "encoder": "encoder", **SMALL}),
    "classes": ("hkfake", FOUR, {"classifier": "logistic", "groups": "morphology,entropy"}),
    "svm": ("hkfake", EVENT, {"classifier": "svm", "groups": "morphology"}),
}

if __name__ == "__main__":
    os.chdir(Path(__file__).parent)  # the models name the encoder that is in here
    for name, (study, posts, options) in MODELS.items():
        if not (path := Path(f"format{FORMAT}-{name}.model")).exists():
            api.train(study, posts, jobs=1, **options).save(path)
            write_table(api.predict(study, path, "posts.csv", jobs=1), path.with_suffix(".csv"))
