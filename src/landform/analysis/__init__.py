"""Whole jobs, each in a module of its own so that it loads only what it needs.

The command line adds nothing to them.
"""
