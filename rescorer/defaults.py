"""The defaults that the library and the command line share. Help shows them, so this is light."""

DEFAULT_LANGUAGE = DEFAULT_MODEL = "en"
"""This is the host's only mention of a language. What the code stands for is up to a plugin."""
DEFAULT_ORDER = 3
DEFAULT_SMOOTHING = "modified-kneser-ney"
REGULARISATION = 2.0
FALSE_ALARMS = 2.0
"""The percentage of correct sentences that a tuned corrector may change."""
