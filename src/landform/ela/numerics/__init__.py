"""Arithmetic and estimators that know nothing of samples."""
