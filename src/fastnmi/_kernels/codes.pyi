from typing import Any

import numpy as np

_Array = np.ndarray[Any, Any]

def bounds(array: _Array) -> tuple[int, int]: ...
