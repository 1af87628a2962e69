"""The papers' model and their scoring rules, on arrays. It opens no file.

Read its modules in this order, which is the way that speech goes through them:

- `features`: samples become frames of MFCCs.
- `codebooks`: each frame gets a label.
- `pairs`: an utterance becomes the counts of its pairs of labels.
- `schedule`: the utterances are put in order, with the checkpoints at which to test.
- `nmf`: the learner associates counts with keywords, and answers with activations.
- `rules`: the activations are scored.

`settings` has the options of every step, and `fading` keeps the learner's counts.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
