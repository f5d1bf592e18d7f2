"""Notes to the user. The library logs them as warnings, and the command line shows them."""

import logging

log = logging.getLogger("rescorer")
