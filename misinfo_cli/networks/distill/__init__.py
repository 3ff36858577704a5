"""Teach a small student the scores of a large teacher."""
