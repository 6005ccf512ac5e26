"""Describes the hardware, and the versions of the peers."""

import platform
import re
from importlib import metadata
from pathlib import Path

import resize_peers
from harness import Record

# A peer, and a pattern for the names of its Python distributions.
DISTRIBUTIONS = {
    "Pillow": "pillow",
    "OpenCV": "opencv-.*",
    "libvips": "pyvips-binary",
    "NumPy": "numpy",
    "SciPy": "scipy",
    "torch": "torch",
    "torchvision": "torchvision",
    "CuPy": "cupy(-cuda.*)?",
    "JAX": "jax",
}


def processor() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M)
    return re.sub(r"\((R|TM)\)", "", model[1]) if model else platform.machine()


def peer_versions() -> dict[str, str]:
    """Read without importing the peers, some of which would start threads or CUDA."""
    installed = {str(found.name).lower().replace("_", "-") for found in metadata.distributions()}
    versions = {
        peer: metadata.version(name)
        for peer, pattern in DISTRIBUTIONS.items()
        for name in sorted(installed)
        if re.fullmatch(pattern, name)
    }
    if magick := resize_peers.imagemagick_version():
        versions["ImageMagick"] = magick
    return versions


def describe(system: Record) -> str:
    """`system` is the record of `warpline info --json`."""
    hardware = f"{system['threads']} cores of {processor()} ({system['simd']})"
    if system["gpus"]:
        hardware += f" and {system['gpus'][0]['name']} with CUDA {system['cuda']}"
    peers = ", ".join(f"{peer} {version}" for peer, version in peer_versions().items())
    return f"{hardware}.\nThe peers: {peers}."
