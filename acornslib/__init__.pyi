# The public names. lazy_loader reads this file, as do type checkers.

from . import model as model
from . import notebook as notebook
from . import plot as plot
from . import stats as stats
from .errors import InputError as InputError
from .errors import Notice as Notice
from .experiments.claims.scorecard import scorecard as scorecard
from .experiments.cohort import run_cohort as run_cohort
from .experiments.degrading import degrade as degrade
from .experiments.encoding import encode as encode
from .experiments.encoding import frame_labels as frame_labels
from .experiments.learners.compiled import Learner as Learner
from .experiments.listening import listen as listen
from .experiments.options import Design as Design
from .experiments.order import speaker_blocks as speaker_blocks
from .experiments.order import training_order as training_order
from .experiments.readings import Settings as Settings
from .experiments.run import run_experiment as run_experiment
from .experiments.speech import Speech as Speech
from .experiments.sweeps import sweep as sweep
from .experiments.trained import Model as Model
from .files.corpora import load_corpus as load_corpus
from .files.corpora.corpus import Corpus as Corpus
from .files.tables import write_table as write_table
from .gaze.files.peekbank import peekbank_datasets as peekbank_datasets
from .gaze.files.peekbank import peekbank_vocabulary as peekbank_vocabulary
from .gaze.looks import Looks as Looks
from .gaze.rules import score_trials as score_trials
from .gaze.study.analysis import analyse_study as analyse_study
from .gaze.study.record import Study as Study
from .gaze.trials import read_gaze as read_gaze
from .gaze.trials import read_looks as read_looks
from .model.settings import FrontEnd as FrontEnd
from .scores.activations import read_activations as read_activations
from .scores.scoring import by_rule as by_rule
from .scores.scoring import confusion as confusion
from .scores.scoring import responses as responses
from .scores.scoring import score as score
from .stats.analyses import compare as compare
from .stats.analyses import onset_contingent as onset_contingent
from .stats.analyses import time_course as time_course

__version__: str
