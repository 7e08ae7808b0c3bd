"""The model of docs/communication.md, from the costs measured on one GPU."""

import math

from results import Results

NETWORK_LATENCY = 2e-6
NETWORK_BYTE = 1 / 12.5e9
COLUMN_SIDE, SLAB_DEPTH, SLABS = 128, 32, 32


def heat_step(gpu: Results, way: str, side: int, ranks: int) -> float:
    """In seconds, from the best variant of the benchmark `way`."""
    network = NETWORK_LATENCY * (1 + math.log2(ranks)) + 6 * 8 * side**2 * NETWORK_BYTE
    return gpu.best(f"comm1:{way}/{side}") + network


def sweep_efficiency(gpu: Results, ranks: int) -> float:
    latency = gpu.best("comm1:halo_step/no_interior/8")
    byte = (gpu.best(f"comm1:halo_step/no_interior/{8 << 20}") - latency) / (8 << 20)
    exchange = latency + NETWORK_LATENCY + 8 * 2 * COLUMN_SIDE * SLAB_DEPTH * (byte + NETWORK_BYTE)
    slab = gpu.best("wavefront:sweep_seira/side:128") / 8 / 128**3 * COLUMN_SIDE**2 * SLAB_DEPTH
    steps = SLABS + 2 * (math.sqrt(ranks) - 1)
    return SLABS * slab / (steps * (slab + exchange))
