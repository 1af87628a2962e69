"""The ACORNS-NMF model of word learning, and the analyses of its responses.

The names in `__init__.pyi` are the public interface; the modules behind them are not. Each name
is imported on first use, so that scoring a table loads no audio code and no compiler.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
