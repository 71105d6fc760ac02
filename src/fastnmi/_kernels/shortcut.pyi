from collections.abc import Callable
from typing import Any

import numpy as np

from .formulas import Formula

class Encoded:
    def _set_plain_codes(self, plain_codes: np.ndarray[Any, Any] | None) -> None: ...

class Shortcut:
    def __init__(
        self, function: Callable[..., float], default: Formula, by_average: dict[str, Formula]
    ) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> float: ...
