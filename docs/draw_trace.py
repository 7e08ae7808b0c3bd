#!/usr/bin/env python3
"""Draws a file of SEIRA_TRACE as SVG on standard output, for docs/checker.md."""

import json
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

LEFT, WIDTH, ROW = 70, 820, 56
COLOURS = {"operation": "#4a7fb5", "transfer": "#4a9b6e", "event": "#000", "fence": "#c0392b"}


def draw(events: list[dict[str, Any]]) -> str:
    slices = [event for event in events if event["ph"] == "X"]
    start = min(each["ts"] for each in slices)
    length = max(each["ts"] + each["dur"] for each in slices) - start
    rows = sorted({each["tid"] for each in slices})

    def place(event: dict[str, Any]) -> tuple[float, int]:
        return LEFT + WIDTH * (event["ts"] - start) / length, 30 + ROW * rows.index(event["tid"])

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="{ROW * len(rows) + 30}"'
        ' font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="white"/>',
        '<marker id="tip" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" markerHeight="6"'
        ' orient="auto"><path d="M0 0L6 3L0 6z"/></marker>',
        f'<text x="{LEFT}" y="14">{length / 1000:.1f} ms. Operations are blue and fences red;'
        " an arrow leads from an event to a wait on it.</text>",
    ]
    for event, before in zip(events, [events[0], *events]):
        if event["tid"] not in rows:
            continue
        x, y = place(event)
        if event["ph"] == "M":
            parts.append(f'<text x="6" y="{y + 15}">{escape(event["args"]["name"])}</text>')
        elif event["ph"] == "f":
            from_x, from_y = place(before)
            line = f"M{from_x:.1f} {from_y + 11}L{x:.1f} {y + 11}"
            parts.append(f'<path d="{line}" stroke="black" marker-end="url(#tip)"/>')
        elif event["ph"] == "X":
            width = max(2, WIDTH * event["dur"] / length)
            box = f'x="{x:.1f}" y="{y}" width="{width:.1f}" height="22"'
            parts.append(f'<rect {box} fill="{COLOURS[event["cat"]]}"/>')
            if width > 6 * len(event["name"]) + 6:
                name = escape(event["name"])
                parts.append(f'<text x="{x + 4:.1f}" y="{y + 15}" fill="white">{name}</text>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: draw_trace.py TRACE.json > PICTURE.svg")
    print(draw(json.loads(Path(sys.argv[1]).read_bytes())))
