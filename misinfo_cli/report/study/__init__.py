"""The pages of a text study's commands."""
