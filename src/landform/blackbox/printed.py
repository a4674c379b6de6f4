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
# What may make a number part of another value: a suffix, an operator, or a power set apart.
_GOES_ON = re.compile(
    r"[^\W\d_]+|#|[*/^×·+:](?=[-\d^*])|[ \t]+[edq](?=[-+−]\d|\d\d\b)"
    r"|[ \t]*[*x×·](?=[ \t]*10(?:\^|\*\*|[⁻⁰¹²³⁴-⁹]))",
    re.IGNORECASE,
)
_LEADS_IN = re.compile(r"(?:[^\W\d_]|\d[*/^×·:]+)\Z")
# Where no sign such as = announces a value, other words are prose.
_LIKE_A_VALUE = r"(?:[-+−]?\.?\d\S*|(?i:n/?a|nan|null|none)(?!\S))"
_LETTER = re.compile(r"[^\W\d_]")
_LAST_WORD = re.compile(r"(?<![\w.])[^\W\d][\w.-]*[ \t]*\Z")
_LONGEST_WORD = 40  # Tuned.
_LONGEST_NUMBER = 400  # Tuned.
_LONGEST_LABEL = 200  # Tuned.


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
    # A progress meter ends its lines with a bare carriage return.
    text, found = re.sub("\r\n?", "\n", text), None
    by_name: dict[str, re.Match[str]] = {}
    for found in re.finditer(pattern, text, re.MULTILINE):
        by_name[_word_before(found)] = found
    if not found or found[1] is None:
        raise ValueError(f"nothing in its output matches '{pattern}'")
    _check_one_quantity(found, list(by_name.values()))
    _check_same_line(found)
    # Otherwise a solver that ends on NaN would be credited with its last finite step.
    later = text[found.end() :].partition("\n")[2]
    is_unusual = later and re.search(pattern, _UNUSUAL.sub("7.7", later), re.MULTILINE)
    if is_unusual or _is_printed_again(found):
        raise ValueError(
            f"'{pattern}' cannot match the last value that was printed; end it with \\s*(\\S+)"
        )
    word = _whole(found, pattern)
    if not _is_value(word):
        raise ValueError(f"'{pattern}' found {word[:200]!r}, which is not a number with a point")
    _check_alone(found, word)
    return _value(word)


def _word_before(found: re.Match[str]) -> str:
    """What the pattern leaves out of its label, as "max_" in max_drag. Numbers may differ."""
    text, start = found.string, found.start()
    if not _LETTER.search(text, start, found.start(1)):
        return ""
    word = _LAST_WORD.search(text[max(start - _LONGEST_WORD, 0) : start])
    return re.sub(r"[\d\s]", "", word[0]).casefold() if word else ""


def _check_one_quantity(found: re.Match[str], others: list[re.Match[str]]) -> None:
    """`drag = (\\S+)` also matches "max_drag = 9", which is not a later value of drag."""
    for other in others:
        if other[1] != found[1]:
            raise ValueError(
                f"'{found.re.pattern}' matches both {_line_of(other)!r} and {_line_of(found)!r}. "
                "Put the whole name in the pattern, and start it with ^ if it starts its line"
            )


def _check_same_line(found: re.Match[str]) -> None:
    """If nothing follows "y =", then `y =\\s*(\\S+)` runs on into the next line's text."""
    label, newline, _ = found.string[found.start() : found.start(1)].partition("\n")
    if not newline or "=" not in label or not found.re.match(f"{label} 7.7"):
        return
    if not all(map(_is_value, _line_of(found).split())):
        raise ValueError(f"'{found.re.pattern}' found no value after {label[-200:]!r}")


def _line_of(found: re.Match[str]) -> str:
    """The line that holds the group."""
    text, at = found.string, found.start(1)
    before = text[max(at - _LONGEST_LABEL, 0) : at].rpartition("\n")[2]
    return (before + text[at : at + _LONGEST_NUMBER].partition("\n")[0]).strip()


def _is_printed_again(found: re.Match[str]) -> bool:
    """Whether its label comes again, where the pattern would match if the value were the same."""
    text, start = found.string, found.start(1)
    label = text[found.start() : start].rpartition("\n")[2][-_LONGEST_LABEL:]
    value = re.split(r"(?<=\S)\s", text[start : start + _LONGEST_NUMBER], maxsplit=1)[0]
    if not _LETTER.search(label):
        again, gap = rf"(?<=\n)([ \t]*){_LIKE_A_VALUE}(?=[ \t]*$)", ""
    else:
        # Numbers in the label, such as a step's, may differ. The pattern itself judges them.
        parts = re.split(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", label.strip())
        words = r"[-+]?\d[-+.\deE]*".join(
            r"\s+".join(map(re.escape, re.split(r"\s+", p))) for p in parts
        )
        follows = r"\S*" if label.rstrip()[-1] in "=:" else _LIKE_A_VALUE
        again, gap = rf"(?<!\w)({words})[ \t]*{follows}", label[len(label.rstrip()) :]
    rest = re.sub(again, lambda m: m[1] + gap + value, text[found.end() :], flags=re.MULTILINE)
    return bool(value and found.re.search(text[: found.end()] + rest, found.end()))


def _check_alone(found: re.Match[str], word: str) -> None:
    """What is joined to the number may change its value, unless the pattern spells it out."""
    text = found.string
    start = text.index(word, found.start(1))
    before = _LEADS_IN.search(text, max(start - 3, 0), start)
    for joined in filter(None, [before, _GOES_ON.match(text, start + len(word))]):
        # A pattern that spells a character out matches otherwise once that is changed.
        last = joined.end() - 1
        other = ("q" if text[last] in "zZ" else "z") if text[last].isalpha() else "~"
        changed = found.re.match(text[:last] + other + text[last + 1 :], found.start())
        if changed and changed.span() == found.span():
            shown = text[max(start - 10, 0) : start + len(word) + 10]
            raise ValueError(
                f"'{found.re.pattern}' found {word!r}, which may be only a part of the value in "
                f"{shown!r}. If {joined[0].strip()!r} is a unit or label, put it in the pattern"
            )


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
