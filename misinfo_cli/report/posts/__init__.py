"""The pages of the commands that need no labels."""
