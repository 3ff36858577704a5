"""Units, their classes and their folds."""
