"""Users' text files: read as they were saved, and written whole or not at all."""

import csv
import io
import json
import os
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import charset_normalizer

from landform.errors import InputError

PathLike = str | os.PathLike[str]
_NUMBER = re.compile(r"[-+][\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_LONGEST_NAME = 255  # Bytes, on most file systems.
_SIGNED = 10**7  # Nanoseconds.
_SIGNATURE = 4_372_100  # Any number that NTFS, with its steps of 100, can hold.
# A few accented names among digits are too little to tell one code page from another.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def has_suffix(source: object, suffix: str) -> bool:
    """Whether it is a path with this ending, in any letter case."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == suffix


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's contents, unless it has more than `limit` bytes."""
    source = Path(path).expanduser()
    try:
        if source.is_dir():
            raise InputError(f"{source} is a folder; name a file inside it")
        if (size := source.stat().st_size) > limit:
            raise InputError(
                f"{source.name} has {size // 10**6:,} MB, past the limit of {limit // 10**6:,} MB"
            )
        return source.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str] | None:
    """The text of a user's file, with plain line ends, and its encoding; None if it is not text."""
    if encoding is None:
        # The library prefers what looks like prose, which a table does not. With one character to
        # judge by, it takes the first encoding that is valid for all the bytes.
        best = charset_normalizer.from_bytes(
            data,
            steps=1,
            chunk_size=1,
            threshold=10.0,
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,
        ).best()
        if best is None:
            return None
        encoding = best.encoding
    try:
        text = data.decode(encoding)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"it cannot be read with the encoding {encoding!r}: {error}") from None
    if "\0" in text:
        return None
    # Concatenated files leave byte-order marks inside; DOS programs end with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return text, encoding


def read_json(path: PathLike, what: str, limit: int) -> Any:
    """`what` says what the file should be, as in "a saved twin"."""
    text, _ = decode(read_bytes(path, limit)) or ("", "")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} cannot be read as {what}. It is cut short, or is not JSON: {error}"
        ) from None


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Exact numbers, nothing for None or NaN, and text that no spreadsheet takes for a formula."""

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if value != value else value
        value = value.replace("\r\n", "\n").replace("\r", "\n")  # The writer quotes only this.
        is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula and not _NUMBER.fullmatch(value) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def check_output(path: PathLike, what: str, *suffixes: str) -> Path:
    """Refuse a path that cannot take the file, or whose name suggests that it holds other data."""
    target = Path(path).expanduser()
    if len(os.fsencode(target.name)) > _LONGEST_NAME or "\0" in str(target):
        raise InputError(f"{what} needs a usual file name: got {str(path)!r:.200}")
    if target.is_dir():
        raise InputError(f"{what} needs a file name: got the folder {str(path)!r}")
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"{what} needs a file name that ends in {suffixes[0]}: got {str(path)!r}")
    if not target.parent.is_dir():
        raise InputError(f"the folder {str(target.parent)!r} for {what} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"the folder {str(target.parent)!r} for {what} cannot be written to")
    return target


def check_distinct(*paths: PathLike | None) -> None:
    """Refuse a command's outputs if one would overwrite another, or an input."""
    named = [Path(path).expanduser().resolve() for path in paths if path]
    if twice := [path for path in named if named.count(path) > 1]:
        raise InputError(
            f"{twice[0].name} is named twice, which would overwrite it; the inputs and outputs "
            "each need a file of their own"
        )


def check_replaceable(path: PathLike, kind: str, *suffixes: str, mark: str = "") -> Path:
    """As `check_output`, and refuse to replace a file of another kind. One of this kind has `mark`
    near its start: by default, a saved result's header."""
    target = check_output(path, f"the {kind}", *suffixes)
    if target.exists():
        with suppress(OSError), target.open("rb") as file:
            start = file.read(200)
            if not start or (mark or f'"landform {kind}"').encode() in start:
                return target
        raise InputError(f"{target} exists and is not a saved {kind}; name another file")
    return target


def write_text(target: Path, text: str) -> None:
    """An existing file is replaced only once the new one is complete."""
    partial = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")
        with suppress(OSError):
            signed = (time.time_ns() // _SIGNED - 1) * _SIGNED + _SIGNATURE
            os.utime(partial, ns=(signed, signed))
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {str(target)!r}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def is_written_by_landform(status: os.stat_result) -> bool:
    """Whether a file is one of `write_text`, and so no sign that a model beside it has changed.

    It is told by the last digits of its time, which any later edit removes.
    """
    return status.st_mtime_ns % _SIGNED == _SIGNATURE
