"""Checks that includes follow the layers, and that back-end code stays in backend/."""

import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORDER = ["backend", "instance", "ordered", "program", "algorithms", "sparse"]
MAY_INCLUDE = {layer: ORDER[: place + 1] for place, layer in enumerate(ORDER)}
MAY_INCLUDE |= {layer: ["backend", "instance", layer] for layer in ["comm", "check"]}
BACK_END = re.compile(
    r"KOKKOS_ENABLE_\w+|__CUDA\w*|__HIP\w*|__NVCC__|_OPENMP|Kokkos::Impl|desul::|\bomp_\w+"
    r"|SEIRA_IMPL_HAS_GPU|SEIRA_IMPL_GPU|\b(?:cuda|hip)[A-Z]\w+|Kokkos::(?:Cuda|HIP|OpenMP)\b"
)


def includes(text):
    return re.findall(r"^#include <(Seira/.*)>", text, flags=re.M)


@functools.cache
def has_kokkos(header):
    text = (ROOT / "include" / header).read_text()
    return "<Kokkos_Core.hpp>" in text or any(map(has_kokkos, includes(text)))


def faults(layer, text):
    for header in includes(text):
        parts = header.split("/")
        if len(parts) > 2 and parts[1] not in MAY_INCLUDE[layer]:
            yield f"includes {header}"
    if layer != "backend":
        yield from (f"names {name}" for name in BACK_END.findall(re.sub("//.*", "", text)))


assert list(faults("instance", "#include <Seira/ordered/member.hpp>\n#ifdef __CUDA_ARCH__")) == [
    "includes Seira/ordered/member.hpp",
    "names __CUDA_ARCH__",
]
found = []
sources = [(top, path) for top in ["include/Seira", "src"] for path in ROOT.glob(f"{top}/*/**/*pp")]
assert len(sources) > 100
for top, path in sources:
    text = path.read_text()
    found += [f"{path}: {each}" for each in faults(path.relative_to(ROOT / top).parts[0], text)]
    if top != "src" and re.search("Kokkos::|KOKKOS_", re.sub("//.*", "", text)):
        if not has_kokkos(path.relative_to(ROOT / "include")):
            found.append(f"{path}: uses Kokkos without including it")
sys.exit("\n".join(found) or None)
