"""textstat installs a package that is also called `tests`. This file puts ours first."""
