"""Notes on labels that are scored as they stand, but may be slips."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from .arguments import DEFAULT_NA
from .files import Source

OFTEN_MISSING = {"nan", "NaN", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"}
_MOST_CHECKED = 10_000  # More labels than this were not typed by hand.


def doubts(source: Source, labels: list[str], na: Sequence[str]) -> Iterator[str]:
    title = source.title
    if not source.in_table and len(labels) == len(source.cells) and re.search("[,; ]", labels[0]):
        yield f"Every line of {title} differs. If it is a table, read it with --truth."
    if na is DEFAULT_NA:
        for label in sorted(OFTEN_MISSING.intersection(labels)):
            yield f"{title} has the label {label!r}. If it means missing, list it in --na."
    if len(labels) > _MOST_CHECKED:
        return
    if source.in_table and len(source.name) > 1 and source.name in labels:
        yield f"{title} has its own name as a label. Is the header repeated?"
    seen: dict[str, str] = {}
    for label in labels:
        other = seen.setdefault(_look(label), label)
        if other != label and label.strip() not in na:
            yield f"{title} has both {other!a} and {label!a}, which count as two labels."
            return


def _look(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().casefold().removesuffix(".0").rstrip(".")
