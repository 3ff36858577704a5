import pytest

from misinfo_cli import api
from misinfo_cli.studies.synthetic import event_posts, spreader_posts
from tests.tiny_models import tiny_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def author_model(tmp_path_factory):
    """A pan-profile stack for English and Spanish."""
    path = tmp_path_factory.mktemp("model") / "authors.model"
    api.train(api.PAN_PROFILE, spreader_posts(authors=30), encoder="none", jobs=1).save(path)
    return path


@pytest.fixture(scope="session")
def post_model(tmp_path_factory):
    """An hkfake model of the paper's kind, without the tagger."""
    path = tmp_path_factory.mktemp("model") / "posts.model"
    options = {"groups": ["morphology", "entropy"], "classifier": "logistic", "jobs": 1}
    api.train(api.HKFAKE, event_posts(authors=30), **options).save(path)
    return path
