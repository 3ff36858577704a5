"""Read labels, pool several coders' labels, and join them to posts."""
