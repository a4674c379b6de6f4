"""Compiled forms of the two heavy passes. They hold no decisions."""
