"""Files and archives to read, and safe places to write."""
