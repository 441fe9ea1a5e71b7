"""Names for the array types that stages exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Heights = NDArray[np.uint16]
Flags = NDArray[np.bool_]
