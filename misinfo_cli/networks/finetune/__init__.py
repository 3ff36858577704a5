"""Fine-tune an encoder as a classifier. `transformer` is the way in."""
