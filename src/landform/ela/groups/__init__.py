"""One module a feature group: a plain function, and its catalogue entry `GROUP`."""
