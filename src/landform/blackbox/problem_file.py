"""The form of a problem file, which pydantic checks, and its mistakes in plain words."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from landform.errors import InputError, did_you_mean
from landform.files import decode, read_bytes
from landform.space import Choice, Distributed, Integer, LogScale

_MAX_BYTES = 10**6  # A limit, set above real use.
_LAWS = ("normal", "lognormal", "gumbel", "weibull", "gamma")


def _pair(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        raise ValueError(f"must be a number each, or else be {{ choices = {value!r:.200} }}")
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(
            f"needs two numbers in brackets, with points as decimal marks: got {value!r:.200}"
        )
    return value


def _texts(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    texts = [str(item) if type(item) in (int, float) else item for item in items]
    if any(isinstance(text, str) and "\0" in text for text in texts):
        raise ValueError("has a null character")
    return texts


def _number(value: Any) -> Any:
    if type(value) not in (int, float) or not abs(value) < 1.79e308:
        raise ValueError(f"must be a number that is finite: got {value!r:.200}")
    return float(value)


def _end(value: Any) -> Any:
    return value if value in (-math.inf, math.inf) else _number(value)


Number = Annotated[float, BeforeValidator(_number)]
End = Annotated[float, BeforeValidator(_end)]
TwoNumbers = Annotated[list[Number], BeforeValidator(_pair)]
Texts = Annotated[list[str], BeforeValidator(_texts)]


class _Section(BaseModel):
    """Its keys may be in any letter case."""

    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"must be a table: got {given!r:.200}")
        for key in given:
            if key.lower() not in cls.model_fields:
                hint = did_you_mean(key, cls.model_fields)
                if key.lower() == "require":
                    hint = " That line belongs above the first [table]."
                raise ValueError(
                    f"has an unknown key {key!r}.{hint} It takes "
                    f"{', '.join(sorted(cls.model_fields))}."
                )
        return {key.lower(): value for key, value in given.items()}


class InputTable(_Section):
    bounds: Annotated[list[End], BeforeValidator(_pair)] | None = None
    log: bool = False
    integer: bool = False
    choices: list[Any] | None = None
    normal: TwoNumbers | None = None
    lognormal: TwoNumbers | None = None
    gumbel: TwoNumbers | None = None
    weibull: TwoNumbers | None = None
    gamma: TwoNumbers | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = self.model_fields_set
        laws = given & set(_LAWS)
        if "choices" in given and len(given) > 1:
            raise ValueError("has choices, so it takes nothing else")
        if laws and given - {min(laws), "bounds"}:
            raise ValueError("takes one distribution, and beside it only bounds")
        if not laws and not all(map(math.isfinite, self.bounds or ())):
            raise ValueError(f"needs bounds that are finite, or a distribution: got {self.bounds}")
        if not laws and not given & {"bounds", "choices"}:
            raise ValueError(f"needs bounds, choices, or one of {', '.join(_LAWS)}")
        if not all(isinstance(option, str | int | float) for option in self.choices or ()):
            raise ValueError("needs choices that are text, numbers, true or false")
        return self

    def as_input(self) -> Any:
        if self.choices is not None:
            return Choice(self.choices)
        for law in _LAWS:
            if moments := getattr(self, law):
                return Distributed(_distribution(law, *moments), *(self.bounds or ()))
        low, high = self.bounds or (0.0, 0.0)
        if self.integer:
            if low % 1 or high % 1:
                raise InputError(f"an integer needs whole bounds: got {[low, high]}")
            return Integer(int(low), int(high), self.log)
        return LogScale(low, high) if self.log else (low, high)


def _distribution(law: str, mean: float, sd: float) -> Any:
    """From its mean and standard deviation."""
    from scipy import stats

    if not sd > 0 or (law in ("lognormal", "weibull", "gamma") and not mean > 0):
        raise InputError(f"{law} needs [mean, standard deviation], above 0: got {[mean, sd]}")
    if law == "normal":
        return stats.norm(mean, sd)
    if law == "gumbel":
        scale = sd * math.sqrt(6) / math.pi
        return stats.gumbel_r(mean - 0.5772156649015329 * scale, scale)  # Euler's constant.
    if law == "gamma":
        return stats.gamma((mean / sd) * (mean / sd), scale=sd * (sd / mean))
    if law == "weibull":
        shape = _weibull_shape(sd / mean)
        return stats.weibull_min(shape, scale=mean / math.gamma(1 + 1 / shape))
    spread = math.hypot(1, sd / mean)
    return stats.lognorm(math.sqrt(2 * math.log(spread)), scale=mean / spread)


def _weibull_shape(variation: float) -> float:
    """The k for which Γ(1 + 2/k) / Γ(1 + 1/k)² is 1 + variation²."""
    from scipy.optimize import brentq

    def excess(k: float) -> float:
        return math.lgamma(1 + 2 / k) - 2 * math.lgamma(1 + 1 / k) - math.log1p(variation**2)

    if not 1e-4 <= variation <= 100:
        raise InputError("weibull needs a standard deviation from 0.0001 to 100 times its mean")
    return float(brentq(excess, 0.05, 1e5))


class BlackBoxTable(_Section):
    command: Texts | None = None
    python: str | None = None
    sembas: str | None = None
    template: Texts = []
    files: Texts = []
    timeout: Number | None = None
    vectorized: bool = False
    keywords: bool = False

    @model_validator(mode="before")
    @classmethod
    def _no_shell(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, dict) else ():
            if key.lower() == "command" and isinstance(value, str):
                words = ", ".join(f'"{word}"' for word in value.split())
                raise ValueError(f"uses no shell, so its command must be a list, such as [{words}]")
        return given


class OutputTable(_Section):
    maximize: bool = False
    fails_below: Number | None = None
    fails_above: Number | None = None
    pattern: str | None = None
    file: str | None = None


class Correlation(_Section):
    inputs: Annotated[list[str], Field(min_length=2, max_length=2)]
    value: Number


class ProblemFile(_Section):
    name: Any = None
    description: Any = None
    require: Texts = []
    correlation: list[Correlation] = []
    inputs: dict[str, Any]
    blackbox: BlackBoxTable | None = None
    outputs: dict[str, OutputTable] = {}


def read_problem_file(path: Path) -> ProblemFile:
    text = decode(read_bytes(path, _MAX_BYTES))
    if text is None:
        raise InputError("it is not text; a problem file is TOML")
    try:
        parsed = tomllib.loads(text[0])
    except RecursionError:
        raise InputError("its brackets are nested too deeply") from None
    except ValueError as error:
        is_escape = "\\" in str(error) or "hex" in str(error)
        hint = " Put patterns and Windows paths in 'single quotes'." if is_escape else ""
        raise InputError(f"it is not valid TOML: {error}.{hint}") from None
    try:
        return ProblemFile.model_validate(parsed)
    except ValidationError as error:
        raise InputError(_in_words(error)) from None


def read_input(name: str, given: Any) -> Any:
    """A line of [inputs], as `Space` takes it."""
    if (
        name.lower() == "require"
        and isinstance(given, list)
        and any(isinstance(t, str) for t in given)
    ):
        raise InputError("the line with require belongs above [inputs]")
    if isinstance(given, str | int | float):
        return given
    try:
        return InputTable.model_validate(
            given if isinstance(given, dict) else {"bounds": given}
        ).as_input()
    except ValidationError as error:
        raise InputError(_in_words(error, f"the input {name!r}")) from None
    except InputError as error:
        raise InputError(f"the input {name!r}: {error}") from None


def _in_words(error: ValidationError, table: str = "") -> str:
    first = error.errors()[0]
    keys = [key for key in first["loc"] if isinstance(key, str)]
    is_table = not table and keys[-1:] in (["blackbox"], ["inputs"], ["outputs"])
    is_table = is_table or (keys[:1] == ["outputs"] and len(keys) == 2)
    table = table or (
        f"[{'.'.join(keys if is_table else keys[:-1])}]" if is_table or keys[1:] else "the file"
    )
    where = table if is_table or not keys else f"{keys[-1]} in {table}"
    if first["type"] == "value_error":
        return f"{where} {first['ctx']['error']}"
    if first["type"] == "missing":
        return f"{where} is missing"
    wanted = {"bool_type": "true or false", "string_type": "text in quotes", "dict_type": "a table"}
    if first["type"] in wanted:
        return f"{where} must be {wanted[first['type']]}: got {first['input']!r:.200}"
    return f"{where} is wrong ({first['msg'].lower()}): got {first['input']!r:.200}"
