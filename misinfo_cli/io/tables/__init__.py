"""Read and write tables in any format."""
