"""The parts of the benchmark, in the order they run. Each has a block of its name in the performance page."""

from collections.abc import Callable

import align_bench
import array_bench
import dataset_bench
import dct_bench
import files_bench
import formats_bench
import homography_bench
import loader_bench
import polar_bench
import process_bench
import resize_bench
import scale_bench
import sweep_bench
from harness import Harness
from tables import Table

# A part returns no tables if it needs a GPU and has none.
PARTS: dict[str, Callable[[Harness], list[Table]]] = {
    "resize-rates": resize_bench.rates,
    "resize-cpu": resize_bench.cpu,
    "flat": resize_bench.flat,
    "choice": process_bench.choice,
    "latency": process_bench.latency,
    "memory": process_bench.memory,
    "scarce-memory": process_bench.scarce_memory,
    "formats": formats_bench.rates,
    "png-reading": formats_bench.png_reading,
    "png": files_bench.png,
    "stack": files_bench.stack,
    "archives": files_bench.archives,
    "site": files_bench.site,
    "audit": dataset_bench.audit,
    "duplicates": dataset_bench.duplicates,
    "crops": dataset_bench.crops,
    "loader": loader_bench.loaders,
    "loader-memory": loader_bench.memory,
    "training": loader_bench.training,
    "calls": loader_bench.calls,
    "dct-rates": dct_bench.rates,
    "dct-cpu": dct_bench.cpu,
    "dct-sizes": dct_bench.sizes,
    "gradient-rates": polar_bench.gradient_rates,
    "spectrum-rates": polar_bench.spectrum_rates,
    "unwrap-rates": polar_bench.unwrap_rates,
    "polar-cpu": polar_bench.cpu,
    "fits": homography_bench.fits,
    "warps-cpu": homography_bench.cpu,
    "align-rates": homography_bench.align_rates,
    "hard-pairs": align_bench.hard_pairs,
    "stacking": align_bench.stacking,
    "nms": dataset_bench.suppression,
    # From here on no part may fork workers: the kernels' peers start CUDA in this process.
    "resize-kernels": resize_bench.kernels,
    "dct-kernels": dct_bench.kernels,
    "general-kernels": sweep_bench.kernels,
    "sweep": sweep_bench.sweep,
    "array-kernels": array_bench.kernels,
    "score-kernels": array_bench.score_kernels,
    "scale": scale_bench.scale,
}
