"""Turns text into word ids, without making a Python string for each word."""
