"""The defaults that the library and the command line share. Help shows them, so this is light."""

DEFAULT_MODEL = "en"
DEFAULT_ORDER = 3
DEFAULT_SMOOTHING = "modified-kneser-ney"
REGULARISATION = 2.0
FALSE_ALARMS = 2.0
"""The percentage of correct sentences that a tuned corrector may change."""
