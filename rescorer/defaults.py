"""The defaults that the library and the command line share.

The command line's help shows them, so this module must stay quick to import.
"""

DEFAULT_LANGUAGE = DEFAULT_MODEL = "en"
"""This is the host's only mention of a language. What the code stands for is up to a plugin."""
NO_MODEL = "none"
"""The name that asks for ranking or decoding without a language model."""
DEFAULT_ORDER = 3
DEFAULT_SMOOTHING = "modified-kneser-ney"
REGULARISATION = 2.0
"""The strength of the penalty on a ranker's weights when they are tuned."""
FALSE_ALARMS = 2.0
"""The percentage of correct sentences that a tuned corrector may change."""
NEURAL_EPOCHS = 20
MAX_EPOCHS = 1_000
