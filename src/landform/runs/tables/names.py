"""Column names: giving them, looking up what the user typed, and what they suggest."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from landform.errors import InputError, did_you_mean

_COUNTED = r"run|trial|iter(?:ation)?|sample|case|exp(?:eriment)?|eval(?:uation)?|row|test|obs"
_NUMBER = r"#|id|no|nr|num|number|n°|nº|index|idx"
_COUNTER = re.compile(
    rf"(?:{_COUNTED}|sim(?:ulation)?|versuch|lauf)(?: ?(?:{_NUMBER}|order))?|{_NUMBER}|.+ id"
    rf"|(?:design|point|job|serial|s|sl|lfd) ?(?:{_NUMBER})|std ?order|unnamed \d+"
    r"|(?:index )?level \d+|design ?point|job|nfev"
)
_OUTPUT = re.compile(
    r"(?:y|f ?x?|obj(?:ective)?|out(?:put)?|result|response|target|loss|cost|fitness|score) ?\d*"
)
_GAIN = r"accuracy|auc|auroc|f1 score|reward"
_ERROR = r"rmse|mse|mae|mape|log ?loss|perplexity"
# Alone these may be inputs: an acceleration, a resistor, a setting.
_LOOSE_GAIN = r"acc|f1|r2|precision|recall|score"
_LOOSE = rf"{_LOOSE_GAIN}|loss|error|err"
_MEASURE = re.compile(
    rf"(?:.*[ /])?(?:{_GAIN}|{_ERROR})"
    rf"|(?:train(?:ing)?|val|valid(?:ation)?|test|eval|best|final|cv)[ /](?:.* )?(?:{_LOOSE})"
)
_STATISTIC = re.compile(r"\b(?:mean|avg|median|std|stdev|stddev|sd|sem|var|err|error|ci)\b")


def column_names(header: list[str] | None, count: int) -> list[str]:
    if header is None:
        return [*(f"x{j}" for j in range(1, count)), "y"]
    names = [
        re.sub(r"\s*\n\s*", " ", name) or f"(column {j})" for j, name in enumerate(header, start=1)
    ]
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} columns are named {name!r}; give each its own name")
    return names


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"\(column \d+\)", name))


def find_name(wanted: object, names: list[str], option: str) -> str:
    if matches := _matches(str(wanted), names):
        return matches[0]
    raise InputError(
        f"there is no column {wanted!r} for --{option} ({option}= in Python)."
        f"{did_you_mean(wanted, names)} The columns are {listed(names)}."
    )


def find_names(wanted: str | Iterable[str], names: list[str], option: str) -> list[str]:
    if not isinstance(wanted, Iterable):
        raise InputError(f"{option} must be column names: got {wanted!r}")
    typed = _split(wanted, names) if isinstance(wanted, str) else wanted
    found = [find_name(name, names, option) for name in typed]
    if not found or len(set(found)) < len(found):
        raise InputError(f"--{option} must name one column or more, each once: got {wanted!r}")
    return found


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _matches(wanted: str, names: list[str]) -> list[str]:
    if wanted in names:
        return [wanted]
    close = [name for name in names if _folded(name) == _folded(wanted)]
    return close if len(close) == 1 else []


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _split(typed: str, names: list[str]) -> list[str]:
    """Split at commas, but keep together the pieces that make up one column's name."""
    pieces, found = typed.split(","), []
    most = 1 + max(name.count(",") for name in names)
    while pieces:
        size = next((k for k in range(most, 1, -1) if _matches(",".join(pieces[:k]), names)), 1)
        found.append(",".join(pieces[:size]))
        pieces = pieces[size:]
    return [name for name in found if name.strip()]


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name in lower case, without its unit or punctuation."""
    name = re.sub(r"(?<=\S)\s*[\[(].*[\])]$", "", name).casefold()
    return re.sub(r"[\s_.:-]+", " ", name).strip()


def names_a_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(plain(name)))


def names_an_output(name: str, names: list[str]) -> bool:
    """Whether a name is one that objectives go by. Not so a coordinate y, or a frequency f."""
    own = plain(name)
    if re.fullmatch(r"y ?\d*", own):
        xs, ys = (
            {n[1:] for n in map(plain, names) if re.fullmatch(rf"{axis} ?\d*", n)} for axis in "xy"
        )
        return xs != ys
    if re.fullmatch(r"f ?\d*", own):
        return any(re.fullmatch(r"x ?\d*", other) for other in map(plain, names))
    return bool(_OUTPUT.fullmatch(own) or _MEASURE.fullmatch(own))


def names_a_metric(name: str) -> bool:
    """As above, among the columns of a tool for machine learning."""
    return bool(re.fullmatch(rf"(?:.*[ /])?(?:{_GAIN}|{_ERROR}|{_LOOSE})", plain(name)))


def names_a_gain(name: str) -> bool:
    """Whether it is a measure of which more is better. Not so an accuracy in millimetres."""
    if re.search(r"[\[(](?!%)", name):
        return False
    own = plain(name)
    return bool(
        re.fullmatch(
            rf"(?:.*[ /])?(?:{_GAIN})|.*(?:val|test|train|metrics)[ /](?:{_LOOSE_GAIN})", own
        )
    )


def numbered_inputs(names: list[str], objective: str) -> set[str]:
    """Those that differ from the first only in a number, as x1, x2 ... do beside y."""
    stem = re.sub(r"\d+", "0", names[0])
    family = {name for name in (*names, objective) if re.sub(r"\d+", "0", name) == stem}
    return set() if objective in family else family


def is_statistic(name: str) -> bool:
    return bool(_STATISTIC.search(plain(name)))


def relatives(objective: str, others: list[str]) -> list[str]:
    """Columns whose names pair them with the objective, as Y1 with Y2 or y with y_std."""
    stem = _stem(objective)
    family = [name for name in others if _stem(name) == stem]
    if stem in ("", "x") or (family == others and not stem.startswith(("y", "out", "obj"))):
        return []
    return family


@lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    stem = re.sub(r" ?\d+$", "", _STATISTIC.sub("", plain(name)).strip())
    word = stem.partition(" ")[0]
    return word if word not in ("target", "f") and _OUTPUT.fullmatch(word) else stem
