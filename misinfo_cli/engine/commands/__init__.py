"""A module for each verb of a text study."""
