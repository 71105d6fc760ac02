"""Times are equal if they are one instant or duration, however NumPy, pandas or Python spell it.

NumPy's times do not hash like the Python ones that they equal, and overflow when units mix.
"""

import datetime
from typing import Any

import numpy as np

NUMPY_TIMES = (np.datetime64, np.timedelta64)
TIMES = (*NUMPY_TIMES, datetime.date, datetime.timedelta, datetime.time)

_SECOND = 10**18
_ATTOSECONDS = {
    **{"W": 604800 * _SECOND, "D": 86400 * _SECOND, "h": 3600 * _SECOND, "m": 60 * _SECOND},
    **{
        unit: _SECOND // 1000**i for i, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
    },
}
_INSTANT, _DURATION, _MONTHS = object(), object(), object()  # No label can equal a key.


def time_key(label: Any) -> Any:
    """An exact, hashable stand-in for a time. Any other label stands for itself."""
    if not isinstance(label, TIMES):
        return label
    time = label if isinstance(label, NUMPY_TIMES) else _as_numpy(label)
    is_instant = isinstance(time, np.datetime64)
    if is_instant and np.datetime_data(time.dtype)[0] in ("Y", "M"):
        time = time.astype("M8[D]")
    unit, multiple = np.datetime_data(time.dtype)
    ticks = int(time.astype(np.int64)) * multiple
    if unit in ("Y", "M"):
        return _MONTHS, ticks * (12 if unit == "Y" else 1)
    return _INSTANT if is_instant else _DURATION, ticks * _ATTOSECONDS.get(unit, 1)


def _as_numpy(time: Any) -> Any:
    """As the readers give it from an array: in UTC, and a time of day as a duration."""
    if hasattr(time, "to_numpy"):  # pandas keeps nanoseconds.
        return time.to_numpy()
    if isinstance(time, datetime.time):
        time = datetime.datetime.combine(datetime.date.min, time, None) - datetime.datetime.min
    if isinstance(time, datetime.timedelta):
        return np.timedelta64(time)
    offset = time.utcoffset() if isinstance(time, datetime.datetime) else None
    if offset is None:
        return np.datetime64(time)
    return np.datetime64(time.replace(tzinfo=None)) - np.timedelta64(offset)
