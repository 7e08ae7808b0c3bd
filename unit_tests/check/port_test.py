"""Checks that the adopted example differs from the original only as the manual says: in the names
of the calls, the instance argument, fences and declarations."""

import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "docs/examples/mpi"
INSTANCE = r"\b(?:m_main|own),?"
ALLOWED = [
    # the header, and the type of an instance and its maker
    (r"#include<Seira.hpp>|usingInstance=[^;]*;", ""),
    (r"usingSeira::make_instance;|Instancemake_instance\(.*?front\(\);\}", ""),
    # fences and events
    (r"[\w:\[\]]+(\.|::)(fence|wait)\([^;]*;", ""),
    # declarations
    (r"Seira::host_access\([^;]*;", ""),
    (r'\{("\w+"),Seira::reads.*?nothing_else\(\)\}', r"\1"),
    # the names of the calls, and the instance argument
    (r"Seira::make_view<(\w+)>", r"\1"),
    (r"(\w+)\.sync_device\(m_main\)", r"Seira::sync_device(\1)"),
    ("Seira::", "Kokkos::"),
    (r"\(" + INSTANCE, "("),
]


def essence(code):
    code = re.sub(r"\s+", "", re.sub("//.*", "", code))
    for pattern, replacement in ALLOWED:
        code = re.sub(pattern, replacement, code)
    return code.split(";")


before, after = ((FOLDER / f"plate_{when}.cpp").read_text() for when in ["before", "after"])
assert "Seira::" not in before and "Kokkos::parallel_for" not in after
assert essence(after.replace("1 - side", "side")) != essence(before)
pairs = zip(essence(before), essence(after), strict=True)
changes = [f"before: {one}\nafter:  {other}" for one, other in pairs if one != other]
sys.exit("\n".join(changes) or None)
