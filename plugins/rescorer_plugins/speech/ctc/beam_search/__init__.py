"""Prefix beam search over the output of a CTC network, with an n-gram model inside."""
