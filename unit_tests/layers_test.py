"""Checks that includes follow the layers, that private code stays out of the public headers, and
that back-end code stays in backend/."""

import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# "base" is the headers at the top, such as label.hpp, and their own impl/.
ORDER = ["base", "backend", "instance", "ordered", "program"]
MAY_INCLUDE = {layer: ORDER[: place + 1] for place, layer in enumerate(ORDER)}
MAY_INCLUDE |= {layer: [*ORDER, layer] for layer in ["algorithms", "sparse", "comm"]}
MAY_INCLUDE["check"] = [*MAY_INCLUDE["instance"], "check"]
MAY_INCLUDE["mpi_check"] = MAY_INCLUDE["instance"]
UMBRELLAS = ["Seira/comm.hpp", "Seira/senders.hpp"]
BACK_END = re.compile(
    r"KOKKOS_ENABLE_\w+|__CUDA\w*|__HIP\w*|__NVCC__|_OPENMP|Kokkos::Impl|desul::|\bomp_\w+"
    r"|SEIRA_IMPL_HAS_GPU|SEIRA_IMPL_GPU|\b(?:cuda|hip)[A-Z]\w+|Kokkos::(?:Cuda|HIP|OpenMP)\b"
)
PRIVATE_TO_KERNELS = re.compile(r"\bDevice::\w+|\b(?:MemberAccess|Protocol|Worker)\b")


def includes(text):
    return re.findall(r"^#include <(Seira/.*)>", text, flags=re.M)


@functools.cache
def has_kokkos(header):
    text = (ROOT / "include" / header).read_text()
    return "<Kokkos_Core.hpp>" in text or any(map(has_kokkos, includes(text)))


def layer_of(path):
    parts = path.split("/")
    return parts[1] if len(parts) > 2 and parts[1] != "impl" else "base"


def faults(path, text):
    """`path` begins with "Seira/" for a header, and with "src/" for what is compiled once."""
    layer = layer_of(path)
    code = re.sub("//.*", "", text)
    allowed = MAY_INCLUDE[layer]
    if path.startswith("src/sparse/"):  # The analysis of a matrix is made of scans.
        allowed = [*allowed, "algorithms"]
    yield from (f"includes {each}" for each in includes(text) if layer_of(each) not in allowed)
    if layer != "backend":
        yield from (f"names {name}" for name in BACK_END.findall(code))
    if layer in ["algorithms", "sparse"]:
        yield from (f"uses the private {name}" for name in PRIVATE_TO_KERNELS.findall(code))
    if path.startswith("src/"):
        return
    private = layer == "backend" or "/impl/" in path
    if not private and re.search(r"namespace (Seira::)?Impl\b", code):
        yield "is public, but opens the namespace Impl"
    # A private header may name a public class ahead of its definition, and nothing more.
    for public in re.findall(r"^namespace Seira \{(.*?)^\}", code, flags=re.S | re.M):
        if private and re.search("[{(=]", public):
            yield "is private, but declares a public name"


def faults_of(path, *lines):
    return list(faults(path, "\n".join(lines)))


assert faults_of("src/instance/a.cpp", "#include <Seira/ordered/a.hpp>", "#if __CUDA_ARCH__") == [
    "includes Seira/ordered/a.hpp",
    "names __CUDA_ARCH__",
]
assert faults_of("Seira/sparse/a.hpp", "#include <Seira/algorithms/a.hpp>", "namespace Impl {") == [
    "includes Seira/algorithms/a.hpp",
    "is public, but opens the namespace Impl",
]
assert faults_of("Seira/backend/a.hpp", "namespace Seira {", "void fence();", "}") == [
    "is private, but declares a public name"
]
assert faults_of("src/sparse/a.cpp", "Device::ballot(x);") == ["uses the private Device::ballot"]
found = []
sources = {str(path.relative_to(ROOT / "include")): path for path in ROOT.glob("include/*/**/*pp")}
sources |= {str(path.relative_to(ROOT)): path for path in ROOT.glob("src/**/*pp")}
assert len(sources) > 100
for name, path in sources.items():
    if name in UMBRELLAS:
        continue
    text = path.read_text()
    found += [f"{path}: {each}" for each in faults(name, text)]
    if name.startswith("Seira/") and re.search("Kokkos::|KOKKOS_", re.sub("//.*", "", text)):
        if not has_kokkos(name):
            found.append(f"{path}: uses Kokkos without including it")
sys.exit("\n".join(found) or None)
