"""Tests the scripts that turn results into docs/performance.md."""

import json
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "perf_tests" / "report"))
import chart  # noqa: E402
import tables  # noqa: E402
from comparisons import Comparison, over_matrices, worst_matrix  # noqa: E402
from results import BadResults, Results  # noqa: E402


def read(text):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "file.json").write_text(text)
        return Results(Path(folder))


def results(*runs):
    benchmarks = [{"name": name, "run_type": "iteration", "step": step} for name, step in runs]
    benchmarks.append({"name": "a/1/manual_time_stddev", "run_type": "aggregate", "step": 1e-9})
    return read(json.dumps({"context": {}, "benchmarks": benchmarks}))


class Report(unittest.TestCase):
    def test_the_best_median_counts_and_a_prefix_is_whole_parts(self):
        found = results(*[("a/1/manual_time", t) for t in [1, 5, 9]], ("a/2", 4), ("a/16", 6))
        self.assertEqual(found.best("file:a/1"), 5)
        self.assertEqual(found.best("file:a"), 4)
        self.assertRaisesRegex(BadResults, "no step of file:b", found.best, "file:b")

    def test_means_and_worst_cases_over_matrices(self):
        found = results(("s/Seira/x", 1), ("s/Seira/y", 4), ("s/Peer/x", 18), ("s/Peer/y", 2))
        self.assertAlmostEqual(over_matrices(found, "", "file:s", "Peer", 1).speed, 3)
        worst = worst_matrix(found, "solve", "file:s", "Peer", 0.9)
        self.assertEqual((worst.title, worst.speed), ("solve, worst matrix (y)", 0.5))

    def test_a_missing_matrix_or_counter_is_an_error(self):
        found = results(("s/Seira/x", 1), ("s/Peer/x", 2), ("s/Peer/y", 2))
        self.assertRaisesRegex(BadResults, "Seira/y", over_matrices, found, "", "file:s", "Peer", 1)
        self.assertRaisesRegex(BadResults, "no kept_bytes", found.best, "file:s", "kept_bytes")

    def test_bad_files_are_named(self):
        for text in ["", "[]", '{"context": {}}', '{"context": {}, "benchmarks": [1]}']:
            self.assertRaisesRegex(BadResults, "file.json", read, text)
        for step in [0, -1, "1", float("nan")]:
            self.assertRaisesRegex(BadResults, "file.json", results, ("a", step))

    def test_misses_are_bold_and_losses_red(self):
        rows = [Comparison("a<b", "p", 2e-6, 1e-6, 1), Comparison("c", "p", 1e-6, 12345e-6, 2)]
        text = tables.comparison_table(rows)
        self.assertIn("| a<b | p | 2 | 1 | **0.5** | 1 |", text)
        self.assertIn("| c | p | 1 | 12300 | 12300 | 2 |", text)
        fills = [each.get("fill") for each in ElementTree.fromstring(chart.draw(rows))]
        self.assertEqual([fill for fill in fills if fill], ["white", "#c0392b", "#4a7fb5"])

    def test_only_the_marked_place_changes(self):
        page = "text\n<!-- one -->\nold\n<!-- end -->\nmore\n<!-- two -->\n<!-- end -->"
        self.assertEqual(tables.fill(page, {"one": r"\1"}), page.replace("old", r"\1"))
        self.assertRaisesRegex(BadResults, "0 places", tables.fill, page, {"three": ""})

    def test_the_chart_takes_its_rows_from_the_page(self):
        rows = [Comparison("a, b", "p", 2e-6, 1e-6, 1), Comparison("c", "p", 1e-6, 4e-6)]
        page = tables.fill("<!-- t -->\n<!-- end -->", {"t": tables.comparison_table(rows)})
        self.assertEqual(tables.comparisons_on(page, ["t"]), rows)
        self.assertRaisesRegex(BadResults, "no place", tables.comparisons_on, page, ["u"])


unittest.main()
