"""From the frames of a CTC network to candidates with timed words."""
