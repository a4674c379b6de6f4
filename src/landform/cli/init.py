"""`landform init`."""

from importlib.resources import files
from pathlib import Path

from typer import echo

from landform.errors import InputError

_WRITTEN = ("problem.toml", "model.py")
_MADE_BY_A_STUDY = ("problem.journal", "problem.study.html")


def init() -> None:
    """Write a problem file and a tiny model into this folder, to start from."""
    paths = map(Path, (*_WRITTEN, *_MADE_BY_A_STUDY))
    if taken := [path.name for path in paths if path.exists() or path.is_symlink()]:
        raise InputError(
            f"this folder already has {' and '.join(taken)}, so nothing was written. "
            "Run landform init in an empty folder."
        )
    for name in _WRITTEN:
        try:
            with Path(name).open("xb") as file:
                file.write(files("landform.cli").joinpath("starter", name).read_bytes())
        except OSError as error:
            raise InputError(f"cannot write {name}: {error.strerror}") from None
    echo(f"Wrote {' and '.join(_WRITTEN)}. Read them, and then try:")
    echo("\n  landform study problem.toml --budget 80")
