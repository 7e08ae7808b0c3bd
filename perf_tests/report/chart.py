"""Draws comparisons as bars on a logarithmic scale, in SVG."""

import math
from xml.sax.saxutils import escape

from comparisons import Comparison

ROW = 15
LEVEL = 560  # where a speed of 1 lies
PER_DOUBLING = 38


def position(speed: float) -> float:
    return LEVEL + PER_DOUBLING * math.log2(min(max(speed, 0.25), 256))


def draw(comparisons: list[Comparison]) -> str:
    height = ROW * len(comparisons) + 50
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="920" height="{height}"'
        ' font-family="sans-serif" font-size="11">',
        f'<rect width="920" height="{height}" fill="white"/>',
        '<text x="10" y="14">Times as fast as the peer. Red is slower than the peer;'
        " a black mark is the goal.</text>",
    ]
    for tick in [0.25, 1, 4, 16, 64, 256]:
        x = position(tick)
        parts.append(f'<path d="M{x:.0f} 34V{height - 10}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="30" text-anchor="middle">{tick:g}</text>')
    for row, each in enumerate(comparisons):
        top = 38 + ROW * row
        left, right = sorted([position(1), position(each.speed)])
        colour = "#c0392b" if each.speed < 1 else "#4a7fb5"
        title = escape(f"{each.title} / {each.peer_name}")
        parts += [
            f'<text x="475" y="{top + 9}" text-anchor="end">{title}</text>',
            f'<rect x="{left:.1f}" y="{top}" width="{right - left:.1f}" height="11"'
            f' fill="{colour}"/>',
        ]
        if each.goal is not None:
            parts.append(f'<path d="M{position(each.goal):.1f} {top - 1}v13" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])
