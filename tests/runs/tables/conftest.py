import pytest

from landform.runs.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file and read it as a table."""

    def write_and_read(content, name="runs.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return write_and_read
