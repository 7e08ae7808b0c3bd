"""Checks the trace of racy_program.cpp."""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)
rows = {event["args"]["name"]: event["tid"] for event in events if event["ph"] == "M"}
first, second = rows["first"], rows['"second"\n\\ \u00e9 \ufffd']


def slices(row, category):
    return [e for e in events if e["ph"] == "X" and e["tid"] == row and e["cat"] == category]


assert [each["name"] for each in slices(first, "operation")] == ["reset"] * 6 + ["one"]
assert [each["name"] for each in slices(second, "operation")] == ["add"] * 6 + ["two"]
assert "done" in [each["name"] for each in slices(second, "fence")]
(start,) = [event for event in events if event["ph"] == "s"]
(end,) = [event for event in events if event["ph"] == "f"]
assert start["id"] == end["id"] and start["ts"] <= end["ts"]
assert start["ts"] == slices(first, "event")[0]["ts"] and start["tid"] == first
assert end["ts"] == slices(second, "event")[0]["ts"] and end["tid"] == second
