"""Users' text files: read as they were saved, and written whole or not at all."""

import os
import secrets
from pathlib import Path

import charset_normalizer

from landform.errors import InputError

PathLike = str | os.PathLike[str]
# A few accented names among digits are too little to tell one code page from another.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode(data: bytes) -> tuple[str, str] | None:
    """The text of a user's file, with plain line ends, and its encoding; None if it is not text."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0)
    # The library ranks by likeness to prose, where a Unicode minus counts against valid UTF-8.
    best = max(matches, key=lambda m: m.encoding == "utf_8" and 0 not in data, default=None)
    if best is None or "\0" in (text := str(best)):
        return None
    # Concatenated files leave byte-order marks inside; DOS programs end with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return text, best.encoding


def check_output(path: PathLike, what: str, *suffixes: str) -> Path:
    """Refuse a path that cannot take the file, or whose name suggests that it holds other data."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes or target.is_dir():
        raise InputError(f"{what} needs a file name that ends in {suffixes[0]}: got {str(path)!r}")
    if not target.parent.is_dir():
        raise InputError(f"the folder {str(target.parent)!r} for {what} does not exist")
    return target


def write_text(target: Path, text: str) -> None:
    """An existing file is replaced only once the new one is complete."""
    partial = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {str(target)!r}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
