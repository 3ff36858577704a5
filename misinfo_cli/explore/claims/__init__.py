"""Which known claim is each post about? It needs no labels."""

from misinfo_cli.explore.claims.matching import match

__all__ = ["match"]
