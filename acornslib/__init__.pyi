# The public names. lazy_loader reads this file, as do type checkers.

from . import notebook as notebook
from . import plot as plot
from . import stats as stats
from ._io.tables import write_table as write_table
from .activations import read_activations as read_activations
from .analyses import compare as compare
from .analyses import onset_contingent as onset_contingent
from .analyses import time_course as time_course
from .claims.scorecard import scorecard as scorecard
from .corpora import load_corpus as load_corpus
from .corpora.corpus import Corpus as Corpus
from .errors import InputError as InputError
from .errors import Notice as Notice
from .experiment.cohort import run_cohort as run_cohort
from .experiment.listening import listen as listen
from .experiment.model import Model as Model
from .experiment.run import run_experiment as run_experiment
from .experiment.schedule import speaker_blocks as speaker_blocks
from .experiment.schedule import training_order as training_order
from .gaze.files.peekbank import peekbank_datasets as peekbank_datasets
from .gaze.files.peekbank import peekbank_vocabulary as peekbank_vocabulary
from .gaze.looks import Looks as Looks
from .gaze.rules import score_trials as score_trials
from .gaze.study.analysis import analyse_study as analyse_study
from .gaze.study.record import Study as Study
from .gaze.trials import count_looks as count_looks
from .gaze.trials import read_gaze as read_gaze
from .gaze.trials import read_looks as read_looks
from .learners.nmf import Learner as Learner
from .options import Design as Design
from .options import FrontEnd as FrontEnd
from .options import Settings as Settings
from .scoring import by_rule as by_rule
from .scoring import confusion as confusion
from .scoring import responses as responses
from .scoring import score as score
from .speech.counts import Speech as Speech
from .speech.degrading import degrade as degrade
from .speech.encoding import encode as encode
from .speech.encoding import frame_labels as frame_labels
from .sweeps import sweep as sweep

__version__: str
