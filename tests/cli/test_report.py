import json
import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from support import HALO, HALO_FIXED, HALO_MPI, RECORDINGS, ROOT, SAMPLES, WHYWAIT, CommandTest, fact, flat, later_run

PAIRINGS = {"copy_compute", "h2d_d2h", "collective_compute", "compute_compute"}


def all_keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(all_keys, value.values()))
    return set().union(*map(all_keys, value)) if isinstance(value, list) else set()


class Report(CommandTest):
    def on_a_terminal(self, *arguments, **variables):
        ours, theirs = pty.openpty()
        with subprocess.Popen([WHYWAIT, *arguments], stdout=theirs, stderr=theirs, env=self.environment | variables):
            os.close(theirs)
            shown = b""
            with open(ours, "rb", buffering=0) as terminal, self.assertRaises(OSError):
                while chunk := terminal.read(65536):
                    shown += chunk
        return shown.decode()

    def test_colour_needs_a_terminal(self):
        self.assertIn("\x1b[", self.on_a_terminal("report", HALO))
        self.assertNotIn("\x1b", self.on_a_terminal("report", HALO, NO_COLOR="1"))
        self.assertNotIn("\x1b", self.on_a_terminal("report", HALO, TERM="dumb"))
        self.assertNotIn("\x1b", self.on_a_terminal("report", HALO, "--format", "markdown"))
        piped = self.whywait("report", HALO)
        self.assertTrue(piped.isascii() and "\x1b" not in piped)

    def test_text_and_help_fit_80_columns(self):
        self.environment["LC_ALL"] = "C.UTF-8"
        for arguments in [("report", HALO), ("report", HALO_MPI), ("explain", HALO), ("explain", HALO_MPI)]:
            self.assert_fits_a_terminal(self.whywait(*arguments))
        for command in ["report", "explain", "diff", "check"]:
            self.assert_fits_a_terminal(self.whywait(command, "--help"))

    def test_the_first_finding_starts_within_12_lines_whatever_else_is_wrong(self):
        troubled = fact("command", "x" * 300) + fact("label", "y" * 200) + "DELETE FROM process WHERE key = 'complete';"
        troubled += "UPDATE calls SET result = 1 + rowid % 3 WHERE rowid % 7 = 0;"
        for trace in [HALO, SAMPLES / "stacked.slow.sqlite", self.copy(HALO, "troubled.sqlite", troubled)]:
            text = self.whywait("report", trace)
            self.assertTrue(any(line.startswith("1. ") for line in text.splitlines()[:12]), text)
            for later in ["Timeline of", "Occupancy", "overlaps"]:
                self.assertGreater(text.index(later), text.index("\n1. "))

    def test_text_markdown_and_the_page_use_the_same_words(self):
        (process,) = self.json("report", HALO)["processes"]
        sentences = [process["verdict"]["headline"], process["findings"][0]["fix"], "Left out of every figure: start-up"]
        for form in ["text", "markdown", "html"]:
            self.whywait("report", HALO, "--format", form, "-o", form)
            for sentence in sentences:
                self.assertIn(sentence, flat((self.directory / form).read_text()), form)

    def test_a_range_that_never_closed_or_is_a_runtimes_names_no_iteration(self):
        def name_after(sql):
            iterations = self.json("report", self.copy(HALO, "a.sqlite", sql))["processes"][0]["iterations"]
            self.assertAlmostEqual(iterations["median_ns"], 1.36e6, delta=5e4)
            return iterations["name"]

        self.assertEqual(name_after(""), "step")
        self.assertFalse(name_after("UPDATE ranges SET duration_ns = NULL"))
        self.assertFalse(name_after("UPDATE strings SET text = 'Thunk:#hlo_op=fusion#' WHERE text = 'step'"))

    def test_bad_usage_and_input_exit_2_with_the_cause(self):
        self.assert_refused(["report"], "TRACE")
        self.assert_refused(["report", "absent"], "absent", "does not exist")
        self.assert_refused(["report", HALO, "absent"], "absent", "does not exist")
        self.assert_refused(["report", self.write("notes.txt", "hello")], "not a trace")
        self.assert_refused(["report", HALO, "--format", "xml"], "xml", "markdown")
        self.assert_refused(["report", HALO, "--range", "stpe"], "stpe", "step")
        self.assert_refused(["report", HALO, "-o", "absent/report.txt"], "cannot write")
        self.assert_refused(["explain", HALO, "no_such_kernel"], "no_such_kernel")
        self.assert_refused(["explain", "", "op1"], "trace=")
        self.assert_refused(["diff", HALO], "AFTER")

    def test_the_newest_run_is_taken_with_a_note(self):
        self.copy(HALO, "traces/z.sqlite", fact("label", "before"))
        self.copy(HALO_FIXED, "traces/a.sqlite", later_run("second"))
        self.assertIn("holds 2 runs; this is the newest", self.whywait("report", "traces"))
        self.assertEqual(self.json("report", "traces")["processes"][0]["trace"], "traces/a.sqlite")
        self.assertEqual(self.json("report", "traces", "--run", "before")["processes"][0]["trace"], "traces/z.sqlite")
        self.assert_refused(["report", "traces", "--run", "after"], '"second", "before"')

    def test_output_never_destroys_a_trace(self):
        trace = self.copy(HALO, "a.sqlite")
        (self.directory / "link.txt").symlink_to(trace)
        for command in [["report", trace], ["diff", trace, trace], ["check", trace, "--max-stall", "host_sync=50%"]]:
            for target in [trace, "link.txt"]:
                self.assert_refused([*command, "-o", target], "holds a trace")
            self.assertEqual(self.whywait(*command, "-o", "out.txt"), "")
            self.assertEqual((self.directory / "out.txt").read_text(), self.whywait(*command))
        self.assertEqual((self.directory / trace).read_bytes(), HALO.read_bytes())
        kept = (self.directory / "out.txt").read_text()
        self.assert_refused(["report", "absent", "-o", "out.txt"])
        self.assertEqual((self.directory / "out.txt").read_text(), kept)
        self.assertEqual({path.name for path in self.directory.iterdir()}, {trace, "link.txt", "out.txt"})

    def test_output_spares_unreadable_traces_and_the_commands_own_inputs(self):
        for name, content in [("a.nsys-rep", "NVIDIA Tegra"), ("cut.json", '{"schemaVersion": 1, "traceEvents": [')]:
            self.assert_refused(["report", HALO, "-o", self.write(name, content)], "holds a trace")
        for _ in range(2):
            self.whywait("report", HALO, "--format", "json", "-o", "saved.json")
        self.assert_refused(["report", "saved.json", "-o", "./saved.json"], "read by this command")
        self.assert_refused(["diff", "saved.json", HALO, "-o", "saved.json"], "read by this command")
        self.whywait("check", "--init", HALO)
        self.assert_refused(["check", HALO, "-o", "whywait-budgets.json"], "read by this command")

    def test_suggested_commands_still_lead_to_their_trace_after_a_newer_run(self):
        for directory in ["traces", "it's a long way down/" * 3 + "traces", "-\x1b[31m"]:
            trace = self.copy(HALO, f"{directory}/a.sqlite")
            report = self.whywait("report", "--range", "step", "--", directory)
            self.copy(HALO_FIXED, f"{directory}/b.sqlite", later_run("second"))
            lines = [line.strip() for line in report.replace("\\\n", "").splitlines()]
            setting = "".join(f"{line}\n" for line in lines if line.startswith("trace="))
            hint = [line for line in lines if line.startswith("whywait explain")][-1]
            self.assertLess(len(hint), 76)
            pasted, _ = self.run_program(["bash", "-c", setting + hint])
            self.assertEqual(pasted, self.whywait("explain", "--range", "step", "--", trace, hint.split()[-1]))

    def test_explain_takes_a_kernel_a_stream_a_line_or_nothing(self):
        self.assertIn("sm_capacity", self.whywait("explain", HALO))
        self.assertIn("unpack (halo.cu:122)", self.whywait("explain", HALO, "unpack").splitlines()[0])
        self.assertIn("stream 14", flat(self.whywait("explain", HALO, "stream", "14")))
        self.assertIn("halo.cu:116", flat(self.whywait("explain", HALO, "halo.cu:116")))

    def test_markdown_has_the_finding_and_the_tables(self):
        text = self.whywait("report", HALO, "--format", "markdown")
        self.assertRegex(text, r"(?m)^### 1\\\. .*priority")
        self.assertRegex(text, r"(?s)\n```\n.*cudaStreamCreateWithPriority.*\n```\n")
        self.assertIn("| sm_capacity |", text)
        self.assertIn("| MPI_Sendrecv (halo.cu:61) |", self.whywait("report", HALO_MPI, "--format", "markdown"))

    def test_safety_stands_beside_each_headline(self):
        trace = SAMPLES / "format1" / "allocation.slow.sqlite"
        for form, mark in [("text", ""), ("markdown", "### ")]:
            text = flat(self.whywait("report", trace, "--format", form)).replace("\\", "")
            self.assertIn(f"{mark}1. Allocate outside the loop [allocation] (unchecked)", text)
            self.assertIn("and sync where it frees [allocation] (keeps every ordering)", text)
            self.assertIn("instead of fix 1", text)
        (process,) = self.json("report", trace)["processes"]
        unchecked, safe = process["findings"]
        self.assertEqual((unchecked["safety"], unchecked["conditional"]), ("unchecked", True))
        self.assertEqual((safe["safety"], safe["conditional"], safe["lost_orderings"]), ("keeps_order", False, []))
        lost = {"first": "transform (allocation.cu:21)", "second": "the next generate (allocation.cu:20)"}
        self.assertIn(lost, unchecked["lost_orderings"])
        self.assertEqual(process["best_ns"], safe["predicted_ns"])

    def test_buffers_turn_unchecked_into_no_shared_data_seen(self):
        trace = SAMPLES / "allocation.slow.sqlite"
        self.assertIn("1. Allocate outside the loop [allocation] (no shared data seen)", flat(self.whywait("report", trace)))
        (process,) = self.json("report", trace)["processes"]
        finding = process["findings"][0]
        self.assertEqual((finding["safety"], finding["conditional"], process["buffers_seen"]), ("no_shared_data_seen", True, 1))
        self.assertEqual([Path(place["file"]).name for place in finding["buffers"]], ["allocation.cu"])

    def test_traces_of_format_1_open_whole_and_stay_as_they_are(self):
        traces = sorted((SAMPLES / "format1").glob("*.sqlite"))
        self.assertEqual(len(traces), 5)
        for original in traces:
            trace = self.directory / self.copy(original, original.name)
            with self.subTest(trace.name), closing(sqlite3.connect(trace)) as db:
                before = trace.read_bytes()
                self.assertEqual(db.execute("PRAGMA user_version").fetchone(), (1,))
                (process,) = self.json("report", trace)["processes"]
                self.assertEqual((process["complete"], process["buffers_seen"], process["unordered_writes"]), (True, None, None))
                counted = {kind: count for kind, count in process["devices"][0]["operations"].items() if count}
                self.assertEqual(counted, dict(db.execute("SELECT kind, count(*) FROM operations GROUP BY 1")))
                self.assertEqual(process["findings"][0]["safety"], "unchecked")
                self.assertTrue(process["findings"][0]["sites"][0]["line"])
                self.assertEqual(self.json("diff", trace, SAMPLES / trace.name)["races"], [])
                self.assertEqual(trace.read_bytes(), before)

    def test_a_result_saved_in_format_1_opens_with_its_findings_unchecked(self):
        saved = RECORDINGS / "default-stream.format-1.json"
        (before,) = json.loads(saved.read_text())["processes"]
        self.assertEqual(self.json("report", saved)["processes"], [before])
        self.assertFalse(before["findings"][0]["conditional"])
        self.assertIn(f"{before['findings'][0]['fix']} [default_stream] (unchecked)", flat(self.whywait("report", saved)))

    def test_json_keeps_its_contract(self):
        result = self.json("report", HALO, "--range", "step")
        self.assertEqual(result["format"], 1)
        (process,) = result["processes"]
        self.assertEqual((process["rank"], process["complete"], process["lost_records"]), (None, True, 0))
        self.assertIsInstance(process["warnings"], list)
        for key in ["window_ns", "startup_ns", "range_count", "untraced_ns", "best_ns"]:
            self.assertIsInstance(process[key], int, key)
        self.assertLessEqual({"error", "start_error_p95", "anchored"}, set(process["replay"]))
        (device,) = process["devices"]
        self.assertLessEqual({"id", "name", "copy_engines", "span_ns", "busy_ns", "held_ns"}, set(device))
        self.assertEqual(set(device["operations"]), {"kernel", "copy", "memset"})
        self.assertEqual(set(device["union_ns"]), {"compute", "collective", "h2d", "d2h", "d2d", "peer", "memset"})
        self.assertEqual(set(device["occupancy"]), {"h2d", "d2h", "any"})
        self.assertEqual((set(device["overlap_ns"]), set(device["overlap"])), (PAIRINGS, PAIRINGS))
        self.assertEqual(set(device["overlap"]["copy_compute"]), {"achieved", "possible", "limited_by"})
        self.assertIsNone(device["overlap"]["collective_compute"]["achieved"])
        self.assertEqual(sum(device["stalls_ns"].values()), process["window_ns"] - device["union_ns"]["compute"])
        finding = process["findings"][0]
        self.assertLessEqual({"cause", "fix", "conditional", "assumes", "predicted_ns"}, set(finding))
        self.assertTrue(finding["gain_low_ns"] <= finding["gain_ns"] <= finding["gain_high_ns"])
        self.assertLessEqual({"file", "line", "function", "api", "count"}, set(finding["sites"][0]))

    def test_every_json_key_is_documented(self):
        documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs/json.md").read_text()))))
        documents = [
            self.json("report", HALO),
            self.json("report", HALO_MPI / "rank0.sqlite"),
            self.json("diff", HALO, HALO_FIXED),
            self.json("check", HALO, "--baseline", HALO_FIXED, status=1),
        ]
        self.assertEqual(all_keys(documents) - documented, set())
