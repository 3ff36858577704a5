"""Do Google searches predict hate crime? Series, tests and forecasts.

Every function takes its crimes and searches as a path, a Series or a DataFrame, or as what
`read_crimes` and `read_searches` return. `__init__.pyi` lists them, and each is imported when it
is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
