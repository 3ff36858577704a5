"""The commands as functions. A study's take its name, and all take the command's options by name.

An input is a path, a DataFrame, a list of those, or a list of texts. Where a list of names is
taken, so is one string. `report` is the path of an HTML page to write.

`__init__.pyi` lists the functions. Each is imported when it is first used.
"""

import lazy_loader

CONSPIRACY, PAN_PROFILE, HKFAKE = "conspiracy", "pan-profile", "hkfake"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
