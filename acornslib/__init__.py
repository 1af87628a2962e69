"""The ACORNS-NMF model of word learning, and the analyses of its responses.

The names in `__all__` are the public interface; the modules behind them are not. Each name is
imported on first use, so that scoring a table loads no audio code and no compiler.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Notice": "errors",
    "FrontEnd": "options",
    "Settings": "options",
    "Design": "options",
    "load_corpus": "corpora",
    "Speech": "speech",
    "encode": "encoding",
    "Learner": "learner",
    "Model": "model",
    "training_order": "schedule",
    "run_experiment": "experiment",
    "read_activations": "activations",
    "read_gaze": "gaze",
    "score": "scoring",
    "confusion": "scoring",
    "responses": "scoring",
    "sweep": "sweeps",
    "scorecard": "replication",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .activations import read_activations as read_activations
    from .corpora import load_corpus as load_corpus
    from .encoding import encode as encode
    from .errors import InputError as InputError
    from .errors import Notice as Notice
    from .experiment import run_experiment as run_experiment
    from .gaze import read_gaze as read_gaze
    from .learner import Learner as Learner
    from .model import Model as Model
    from .options import Design as Design
    from .options import FrontEnd as FrontEnd
    from .options import Settings as Settings
    from .replication import scorecard as scorecard
    from .schedule import training_order as training_order
    from .scoring import confusion as confusion
    from .scoring import responses as responses
    from .scoring import score as score
    from .speech import Speech as Speech
    from .sweeps import sweep as sweep


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'acornslib' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
