"""Numbers in a program's output. Each is read whole, or refused with a `ValueError`."""

import re

_EXPONENT = r"(?:[edq][-+]?\d+)"
# Fortran drops the letter before an exponent of three digits, as in 1.5-100.
_PLAIN = rf"\d*\.\d+[-+]\d{{3}}(?![\d.])|(?:\d+\.?\d*|\.\d+){_EXPONENT}?|nan|inf(?:inity)?"
# With a decimal comma or with thousands set apart. In "1,2,3" the commas can only part a list.
_LOCAL = (
    r"(?<!\d[,.])(?:[1-9]\d{0,2}(?:[,'’_\xa0\u202f]\d{3})+(?:\.\d+)?"
    r"|[1-9]\d{0,2}(?:[.'’\xa0\u202f]\d{3})+,\d+"
    rf"|\d+,\d+){_EXPONENT}?(?![,.]?\d)"
)
_NUMBER = re.compile(rf"[-+−]?(?:{_PLAIN})", re.IGNORECASE)
_LOCAL_NUMBER = re.compile(rf"[-+−]?{_LOCAL}", re.IGNORECASE)
_ANY_NUMBER = re.compile(rf"[-+−]?(?:{_LOCAL}|{_PLAIN})", re.IGNORECASE)
# What a pattern of digits and points would pass over. Fortran prints stars for an overflow.
_UNUSUAL = re.compile(
    rf"[-+]?\b(?:nan|inf(?:inity)?)\b|\*{{3,}}|(?<![\w.])[-−]?[\d.]+{_EXPONENT}|(?<![\w.])[-−][\d.]+",
    re.IGNORECASE,
)
_LONGEST_NUMBER = 400  # Tuned.


def last_line(text: str, *, declared: bool) -> list[float | bool]:
    """Its values. Where outputs are `declared`, their count tells a list from a decimal comma."""
    line = text.strip().rpartition("\n")[2].rpartition("\r")[2].strip()
    inner = line.strip("[]() ")
    groups = re.split(r"[,;]?[ \t]+|;", inner)
    if (len(groups) > 1 or not declared) and any(map(_LOCAL_NUMBER.fullmatch, groups)):
        raise ValueError(
            f"in {line[:200]!r}, a comma or mark may be inside one number or two: print a decimal "
            "point and nothing between the digits, or list the outputs"
        )
    words = re.split(r"[\s,;]+", inner)
    if not all(map(_is_value, words)):
        raise ValueError(f"its last line is not numbers, true or false: {line[:200]!r}")
    return list(map(_value, words))


def last_match(pattern: str, text: str) -> float | bool:
    """The value in the group of the pattern's last match."""
    text, found = text.replace("\r\n", "\n"), None
    for found in re.finditer(pattern, text, re.MULTILINE):  # noqa: B007
        pass
    if not found or found[1] is None:
        raise ValueError(f"nothing in its output matches '{pattern}'")
    # Otherwise a solver that ends on NaN would be credited with its last finite step.
    later = text[found.end() :].partition("\n")[2]
    if re.search(pattern, _UNUSUAL.sub("7.7", later), re.MULTILINE) and later:
        raise ValueError(f"'{pattern}' cannot match the last value that was printed; use (\\S+)")
    word = _whole(found, pattern)
    if not _is_value(word):
        raise ValueError(f"'{pattern}' found {word[:200]!r}, which is not a number with a point")
    return _value(word)


def _whole(found: re.Match[str], pattern: str) -> str:
    """The group, with the rest of its number if it stops inside one."""
    text, word = found.string, found[1].strip()
    if not _NUMBER.match(word):
        return word
    start = text.index(word, found.start(1))
    end = start + len(word)
    # A comma or dash that the pattern spells out beside its group is a separator.
    first = start if text[start - 1 : start] + "(" in re.findall(r"[-,]\(", pattern) else 0
    last = end if text[end : end + 1] == "," and ")," in pattern else len(text)
    line_start = text.rfind("\n", 0, start) + 1
    first, last = max(first, line_start, start - _LONGEST_NUMBER), min(last, end + _LONGEST_NUMBER)
    for number in _ANY_NUMBER.finditer(text, first, last):
        begins, ends = number.span()
        if ends <= start:
            continue
        if text[begins:start] not in ("", "+"):
            raise ValueError(f"'{pattern}' found {word!r}, which is only the end of {number[0]!r}")
        return text[start : max(ends, end)]
    return word


def _is_value(word: str) -> bool:
    return word.lower() in ("true", "false") or bool(_NUMBER.fullmatch(word))


def _value(word: str) -> float | bool:
    word = word.lower().replace("−", "-")
    if word in ("true", "false"):
        return word == "true"
    return float(re.sub(r"[dq]|(?<=\d)(?=[-+])", "e", word))
