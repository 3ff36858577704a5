"""A trained model, its file and its verdicts."""
