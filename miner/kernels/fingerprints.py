"""Tells which itemsets occur in exactly the same baskets."""

import numpy as np

from miner.core.sets import Array
from miner.kernels import kernel


@kernel
def mix_in(codes: Array, bits: Array) -> None:
    """Goes on with a 64-bit hash of each row of bits."""
    for row in range(len(bits)):
        code = codes[row]
        for word in range(bits.shape[1]):
            code = (code ^ bits[row, word]) * np.uint64(0x9E3779B97F4A7C15)
            code = (code ^ code >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
            code ^= code >> np.uint64(32)
        codes[row] = code
