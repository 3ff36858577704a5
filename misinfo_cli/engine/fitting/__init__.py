"""Fit the members, blend them, and fit the familiarity checks."""
