"""How well a post fits an emotion or an idiom."""
