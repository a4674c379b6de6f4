"""A user's file, DataFrame or array as inputs, an objective and their names."""

from landform.runs.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
