"""Neural networks: finding, running and training them."""
