"""A model's members."""

from misinfo_cli.engine.members.base import Member
from misinfo_cli.engine.members.embeddings import EmbeddingMember
from misinfo_cli.engine.members.ngrams import NgramMember
from misinfo_cli.engine.members.table import TableMember
from misinfo_cli.engine.members.transformer import TransformerMember

#: By their tags in a model file, which never change.
MEMBERS: dict[str, type[Member]] = {
    "embedding-member": EmbeddingMember,
    "ngram-member": NgramMember,
    "table-member": TableMember,
    "transformer-member": TransformerMember,
}
