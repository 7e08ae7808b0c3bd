"""Checks that the manual's C++ is that of compiled examples, and that its links lead somewhere."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def squeezed(text):
    return re.sub(r"\s+", "", text)


examples = [squeezed(path.read_text()) for path in ROOT.glob("docs/examples/**/*pp")]
faults = []
blocks = 0
for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
    text = page.read_text()
    for code in re.findall(r"```cpp\n(.*?)```", text, flags=re.S):
        blocks += 1
        if not any(squeezed(code) in example for example in examples):
            faults.append(f"{page.name}: no example has\n{code}")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub("```.*?```", "", text, flags=re.S)):
        if not (page.parent / link).exists():
            faults.append(f"{page.name}: there is no {link}")
assert blocks > 10
sys.exit("\n".join(faults) or None)
