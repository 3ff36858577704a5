"""What needs no labels: inspection, the hashtag filter and claims."""
