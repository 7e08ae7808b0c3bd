"""The model of docs/communication.md, from the costs measured on one GPU."""

import math

from results import Results

NETWORK_LATENCY = 2e-6
NETWORK_BYTE = 1 / 12.5e9
HEAT_SIDE = 32768
COLUMN_SIDE, SLAB_DEPTH, SLABS = 128, 32, 32


def efficiencies(gpu: Results, ranks: int) -> tuple[float, float]:
    """Of the heat stencil and of the pipelined sweep."""
    latency = gpu.best("comm1:halo_step/no_interior/8")
    byte = (gpu.best(f"comm1:halo_step/no_interior/{8 << 20}") - latency) / (8 << 20)

    def exchange(doubles: int) -> float:
        return latency + NETWORK_LATENCY + 8 * doubles * (byte + NETWORK_BYTE)

    interior = gpu.best("scan:plain_copy") / 2**27 * HEAT_SIDE**2 / ranks
    heat = interior / max(interior, exchange(2 * HEAT_SIDE))

    slab = gpu.best("wavefront:sweep_seira") / 8 / 128**3 * COLUMN_SIDE**2 * SLAB_DEPTH
    steps = SLABS + 2 * (math.sqrt(ranks) - 1)
    return heat, SLABS * slab / (steps * (slab + exchange(2 * COLUMN_SIDE * SLAB_DEPTH)))
