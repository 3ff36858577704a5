"""Read incidents or totals, and count them by period."""
