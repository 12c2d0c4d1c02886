"""Find translations that read well and mean something else, while a model trains.

The names in `__all__` are the public API. Everything else, in any submodule, may change.
"""

import lazy_loader

# `__init__.pyi` lists the names. Each is imported on first use, so the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
