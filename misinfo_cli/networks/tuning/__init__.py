"""The parts of fine-tuning. `networks.transformer` is the way in."""
