"""How names, and lists of them, are shortened where there is no room for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from landform.errors import printable

MOST_NAMED = 8  # Tuned. In one sentence.
_CONTEXT = 3  # The characters that are kept on each side of where two names differ.


def short_labels(names: Iterable[object], width: int) -> list[str]:
    """A label of at most `width` characters for each name. No two are the same.

    A long name loses its middle, unless that is where it differs from another.

    >>> short_labels(["Stainless steel 304", "Stainless steel 316L", "Brass"], 14)
    ['Stainle…el 304', 'Stainle…l 316L', 'Brass']
    """
    texts = [" ".join(printable(str(name)).split()) for name in names]
    labels = [_without_middle(text, width) for text in texts]
    alike = defaultdict(list)
    for at, label in enumerate(labels):
        alike[label].append(at)
    for group in alike.values():
        if len({texts[at] for at in group}) > 1:
            for at, label in zip(
                group, _differences([texts[at] for at in group], width), strict=True
            ):
                labels[at] = label
    if max(Counter(labels).values(), default=1) == 1:
        return labels
    # Every label gets its number, so that none can equal one that had it already.
    room = width - len(f" #{len(labels)}")
    return [f"{_without_middle(label, room)} #{at}" for at, label in enumerate(labels, 1)]


def first_few(parts: Sequence[str]) -> str:
    """A list that says how many it leaves out."""
    if len(parts) <= MOST_NAMED + 1:
        return ", ".join(parts)
    return f"{', '.join(parts[:MOST_NAMED])}, and {len(parts) - MOST_NAMED} more"


def _without_middle(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    head = width // 2
    return f"{text[:head]}…{text[len(text) - (width - head - 1) :]}"


def _differences(texts: list[str], width: int) -> list[str]:
    """The part of each text that the others do not share, after as much of its start as fits."""
    start = max(_shared(texts) - _CONTEXT, 0)
    shared_end = max(_shared([text[start:][::-1] for text in texts]) - _CONTEXT, 0)
    parts = [text[start : len(text) - shared_end] + "…" * bool(shared_end) for text in texts]
    parts = [_without_middle(part, width - min(start, width // 4)) for part in parts]
    room = width - max(map(len, parts))
    head = texts[0][:start] if start <= room else f"{texts[0][: room - 1]}…"
    return [head + part for part in parts]


def _shared(texts: list[str]) -> int:
    """How many characters they all start with."""
    differs = (len(set(column)) > 1 for column in zip(*texts, strict=False))
    return next((at for at, each in enumerate(differs) if each), min(map(len, texts)))
