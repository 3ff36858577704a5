"""The statistical tests: of lagged searches, in a panel, and of an event."""
