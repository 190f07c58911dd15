"""Nsight Systems reports, exported by a stand-in for nsys. The traces are made up."""

import fcntl
import gzip
import json
import os
import select
import shlex
import signal
import stat
import subprocess
import sys
import unittest

import standin_nsys
from support import HALO, WHYWAIT, CommandTest, flat

TABLES = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cudaDeviceSynchronize_v3020'), (3, 'scale');
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId, globalPid, demangledName);
CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name, smCount);
INSERT INTO TARGET_INFO_GPU VALUES (0, 0, 'Test GPU', 100);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
CREATE TABLE META_DATA_CAPTURE (name, value);
"""
GIB = 2**30


def rows(kernel_us, second, rank):
    sql = f"INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES ({(1_700_000_000 + second) * 10**9});"
    for setting in [] if rank is None else [f"RANK={rank}", "WORLD_SIZE=3"]:
        sql += f"INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', '{setting}');"
    process = (100 + (rank or 0)) << 24
    for step in range(12 if kernel_us else 0):
        start, end = step * (kernel_us + 30) * 1000, (step * (kernel_us + 30) + 10 + kernel_us) * 1000
        sql += f"""
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({start}, {start + 5000}, {process + 1}, {2 * step + 1}, 1),
          ({start + 6000}, {end + 10_000}, {process + 1}, {2 * step + 2}, 2);
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({start + 10_000}, {end}, 0, 1, 7, {2 * step + 1}, {process}, 3);"""
    return sql


class ReportTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.cache = self.directory / "cache/whywait/nsys"
        self.log = self.directory / "nsys.log"
        self.log.touch()
        self.environment |= {"XDG_CACHE_HOME": str(self.directory / "cache"), "NSYS_LOG": str(self.log)}
        self.use_nsys("sound")

    def install(self, name, manner):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", standin_nsys.__file__, manner])} "$@"\n')
        path.chmod(0o755)
        return str(path)

    def use_nsys(self, manner):
        self.environment["WHYWAIT_NSYS"] = self.install("tools/nsys", manner) if manner else os.devnull

    def export(self, name, kernel_us=500, second=0, rank=None):
        return self.copy(os.devnull, name, f"BEGIN; {TABLES} {rows(kernel_us, second, rank)} COMMIT;")

    def report(self, name, **trace):
        path = self.directory / self.export(name, **trace)
        path.write_bytes(standin_nsys.MAGIC + path.read_bytes())
        return name

    def exporting(self, *arguments, status=0):
        out, err = self.run_program([WHYWAIT, *arguments], status)
        self.assertRegex(err, r"\A(whywait: exporting [^\n]*\n)+\Z")
        return out

    def exports(self, field="report"):
        return [json.loads(line)[field] for line in self.log.read_text().splitlines()]

    def cached(self):
        return sorted(self.cache.iterdir())

    def paths(self, *arguments):
        out, _ = self.run_program([WHYWAIT, "report", "--format", "json", *arguments])
        return [process["trace"] for process in json.loads(out)["processes"]]


class Commands(ReportTest):
    def test_a_report_reads_as_its_export_under_its_own_name(self):
        report, export = self.report("t/a.nsys-rep"), self.export("u/a.database")
        _, err = self.run_program([WHYWAIT, "report", report])
        self.assertEqual(err, f"whywait: exporting {report} into {self.cache} with {self.directory}/tools/nsys\n")
        for command, *flags in [["report"], ["explain"], ["report", "--format", "json"], ["report", "--format", "markdown"]]:
            expected = self.whywait(command, export, *flags).replace(export, report).replace("a.database", "a.nsys-rep")
            self.assertEqual(self.whywait(command, report, *flags), expected)
        self.assertIn("scale", self.whywait("report", report, "--format", "perfetto"))
        self.assertEqual(self.exports("blobs"), ["true"])
        self.assertEqual(os.listdir(self.directory / "t"), ["a.nsys-rep"])

    def test_diff_and_check_take_reports(self):
        fast, slow = self.report("fast.nsys-rep"), self.report("slow.qdrep", kernel_us=1000)
        self.assertIn("Slower", self.exporting("diff", fast, slow))
        self.exporting("check", slow, "--baseline", self.report("by-content"), status=1)
        self.whywait("check", "--init", fast)
        self.whywait("check", fast)
        self.whywait("check", slow, status=1)

    def test_ranks_make_a_job_and_shards_share_its_exports(self):
        names = [self.report(f"job/{name}.nsys-rep", rank=rank) for rank, name in enumerate("cab")]
        _, err = self.run_program([WHYWAIT, "report", "job", "-j", "3", "--shard", "0/2", "-o", "parts"])
        self.assertRegex(err, r"\Awhywait: exporting job/a.nsys-rep and 2 more into [^\n]*\n\Z")
        self.whywait("report", "job", "--shard", "1/2", "-o", "parts")
        for arguments in [["job"], ["parts"], sorted(names)]:
            self.assertEqual(self.paths(*arguments), names)
        self.assertEqual(self.paths("job", "--rank", "1"), [names[1]])
        self.assertEqual(len(self.exports()), 3)

    def test_the_newest_run_is_the_one_recorded_last_whenever_it_was_exported(self):
        self.exporting("report", self.report("t/new.nsys-rep", second=9))
        self.report("t/old.nsys-rep", kernel_us=1000)
        self.assertEqual(self.paths("t"), ["t/new.nsys-rep"])
        self.assertEqual(self.paths("t", "--run", "old.nsys-rep"), ["t/old.nsys-rep"])
        self.assertIn("Faster", self.whywait("diff", "t", "t"))

    def test_a_report_and_its_export_are_one_run(self):
        report, export = self.report("t/a.nsys-rep"), self.export("t/a.sqlite")
        self.whywait("check", "--init", "t")
        self.assertEqual((self.paths("t"), self.exports()), ([export], []))
        self.assertEqual(self.paths(report, export), [export])
        os.rename(self.directory / export, self.directory / "t/renamed.sqlite")
        self.whywait("check", "t")
        self.assertEqual(self.paths("t"), ["t/renamed.sqlite"])

    def test_an_export_that_is_older_than_its_report_is_read_only_for_want_of_nsys(self):
        export, report = self.export("t/a.sqlite"), self.report("t/a.nsys-rep", second=9)
        os.utime(self.directory / export, (1000, 1000))
        self.use_nsys(None)
        self.assertIn(f"{report} is newer than {export}", flat(self.whywait("report", "t")))
        self.assert_refused(["report", report], f"If {export} is its export, give that")
        self.use_nsys("sound")
        self.exporting("check", "--init", "t")
        self.assertEqual(self.paths("t"), [report])

    def test_a_recording_under_the_exports_name_is_another_run(self):
        report = self.report("t/a.nsys-rep")
        self.copy(HALO, "t/a.sqlite")
        self.assertEqual(self.paths("t", "--run", "a.nsys-rep"), [report])

    def test_commands_that_do_not_read_a_report_do_not_export_it(self):
        report = self.report("a.nsys-rep")
        self.assert_refused(["resolve", report], "no addresses to resolve")
        self.assert_refused(["report", HALO, "-o", report], "holds a trace")
        self.assertEqual(self.exports(), [])

    def test_odd_names_stay_text(self):
        for name in ["-o.nsys-rep", "$(touch ran); it's `x` *.nsys-rep", "two\nlines\x1b[31m.nsys-rep"]:
            self.use_nsys(None)
            _, err = self.run_program([WHYWAIT, "report", "--", self.report(name)], status=2)
            self.assertNotIn("\x1b", err)
            if name.isprintable():
                self.assertEqual(os.path.normpath(shlex.split(err.split("yourself: ")[1])[-1]), name)
            self.use_nsys("sound")
            self.exporting("report", "--", name)
            self.assertEqual((self.paths("--", name), self.exports()[-1]), ([name], name))
        self.assertFalse((self.directory / "ran").exists())


class Failures(ReportTest):
    COMMAND = "nsys export --type sqlite --output a.sqlite a.nsys-rep"

    def test_each_gives_its_reason_and_the_command_and_leaves_nothing(self):
        report = self.report("a.nsys-rep")
        for manner, words in [
            (None, 'WHYWAIT_NSYS is "/dev/null", which is not the path of a program'),
            ("outdated", f'exited with 1, saying "{standin_nsys.NEWER}"'),
            ("full", "disk I/O error"),
            ("quits", f"left no whole export in {self.cache}"),
            ("killed", "was ended by signal 9"),
            ("overtaken", "keeps changing"),
        ]:
            self.use_nsys(manner)
            self.assert_refused(["report", report], "a.nsys-rep is an Nsight Systems report", words, self.COMMAND)
            self.assertEqual(list(self.cache.glob("*")), [])
        self.assertEqual(self.exports("manner")[:4], ["outdated", "full", "quits", "killed"])
        self.write("tools/nsys", b"\x7fELF for another machine")
        self.assert_refused(["report", report], "cannot be run on this machine", self.COMMAND)

    def test_what_is_wrong_with_the_report_is_said_of_the_report(self):
        self.assert_refused(["report", self.write("a.nsys-rep", "junk")], "Cannot read from stream", self.COMMAND)
        self.assert_refused(["report", self.report("b.nsys-rep", kernel_us=0)], "b.nsys-rep has no GPU activity")
        self.assert_refused(["report", self.write("c.gz", gzip.compress(standin_nsys.MAGIC))], "gunzip -k c.gz")

    def test_a_rank_that_cannot_be_exported_is_a_warning_on_which_check_stops(self):
        names = [self.report(f"job/{rank}.nsys-rep", rank=rank) for rank in range(3)]
        self.write(names[1], "junk")
        self.assertIn("Cannot read from stream", flat(self.exporting("report", "job")))
        self.assertEqual(self.paths("job"), [names[0], names[2]])
        self.assert_refused(["check", "--init", "job"], names[1])

    def test_a_cache_that_cannot_be_written_is_named(self):
        report = self.report("a.nsys-rep")
        self.write("cache", "a file")
        self.assert_refused(["report", report], f"{self.cache} cannot be written", "XDG_CACHE_HOME", self.COMMAND)
        self.environment |= {"XDG_CACHE_HOME": "", "HOME": ""}
        self.assert_refused(["report", report], "neither XDG_CACHE_HOME nor HOME", self.COMMAND)


class Finding(ReportTest):
    def test_an_nsys_that_knows_no_payloads_exports_without_them(self):
        self.use_nsys("old")
        self.exporting("report", self.report("a.nsys-rep"))
        self.assertEqual(self.exports("blobs"), [None])

    def test_path_comes_first_and_then_toolkits_newest_first(self):
        del self.environment["WHYWAIT_NSYS"]
        toolkit = self.directory / "cuda [13]"
        self.environment |= {"PATH": f"{self.directory}/none:{self.directory}/tools", "CUDA_HOME": str(toolkit)}
        self.install(toolkit / "nsight-systems-2025.9/bin/nsys", "killed")
        self.install(toolkit / "nsight-systems-2025.10/bin/nsys", "old")
        self.exporting("report", self.report("a.nsys-rep"))
        self.install("tools/nsys", "outdated")
        self.exporting("report", self.report("b.nsys-rep"))
        self.environment |= {"PATH": "", "CUDA_HOME": "", "CUDA_PATH": "", "CONDA_PREFIX": str(self.directory / "env")}
        self.install("env/nsight-compute-2026.1.0/host/target-linux-x64/nsys", "conda")
        self.exporting("report", self.report("c.nsys-rep"))
        self.assertEqual(self.exports("manner"), ["sound", "outdated", "old", "conda"])


class Cache(ReportTest):
    def test_a_changed_or_replaced_report_is_exported_again_whatever_its_size_and_time(self):
        path = self.directory / "a.nsys-rep"
        for name, kernel_us in [("a.nsys-rep", 500), ("a.nsys-rep", 600), ("other", 700)]:
            os.replace(self.directory / self.report(name, kernel_us=kernel_us), path)
            os.utime(path, (1000, 1000))
            self.assertIn(f"{kernel_us + 28} us", self.exporting("report", path))
            self.assertEqual(len(self.cached()), 1)

    def test_an_export_serves_links_to_the_report_and_needs_no_nsys(self):
        self.exporting("report", self.report("a.nsys-rep"))
        (self.directory / "link").symlink_to("a.nsys-rep")
        self.use_nsys(None)
        self.assertEqual(self.paths("link"), ["link"])

    def test_a_damaged_export_is_replaced(self):
        expected = self.exporting("report", self.report("a.nsys-rep"))
        [export] = self.cached()
        whole = export.read_bytes()
        export.write_bytes(whole[:5000])
        self.assertEqual(self.exporting("report", "a.nsys-rep"), expected)
        export.write_bytes(whole[:4096].ljust(len(whole), b"x"))
        self.assert_refused(["report", "a.nsys-rep"], "dropped from the cache")
        self.assertEqual(self.exporting("report", "a.nsys-rep"), expected)

    def test_it_is_private(self):
        self.exporting("report", self.report("a.nsys-rep"))
        self.assertEqual(stat.S_IMODE(self.cache.stat().st_mode), 0o700)
        self.cache.chmod(0o777)
        self.exporting("report", self.report("b.nsys-rep"))
        self.assertEqual(stat.S_IMODE(self.cache.stat().st_mode), 0o700)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_another_users_is_neither_read_nor_written(self):
        self.exporting("report", self.report("a.nsys-rep"))
        for path in [self.cache, *self.cached()]:
            os.chown(path, 12345, 12345)
        self.assert_refused(["report", "a.nsys-rep"], "belongs to another user")

    def test_past_the_limit_the_least_recently_used_go_unless_they_are_needed(self):
        def grown(name, size, used):  # Sparse, so it takes no room.
            before = set(self.cache.glob("*"))
            self.exporting("report", self.report(name))
            [export] = set(self.cached()) - before
            os.truncate(export, size)
            os.utime(export, (used, used))
            return export

        exports = {name: grown(f"{name}.nsys-rep", GIB * 3 // 4, 1000 + at) for at, name in enumerate("abcde")}
        self.whywait("report", "a.nsys-rep")
        os.truncate(exports["e"], GIB * 3 // 2)
        abandoned, under_way = (self.cache / f"{exports['a'].name}.{number}.partial" for number in range(2))
        for directory in [abandoned, under_way]:
            directory.mkdir()
            (directory / "export.sqlite").touch()
        (self.cache / "notes.sqlite").touch()
        for path in [abandoned, self.cache / "notes.sqlite"]:
            os.utime(path, (0, 0))
        before = set(self.cached())
        with open(exports["b"]) as being_read:
            fcntl.flock(being_read, fcntl.LOCK_SH)
            self.exporting("report", self.report("f.nsys-rep"))
        self.assertEqual(before - set(self.cached()), {exports["c"], abandoned})

        os.truncate(exports["e"], 5 * GIB)
        self.exporting("report", self.report("g.nsys-rep"), "e.nsys-rep")
        self.assertEqual([name for name, export in exports.items() if export.exists()], ["e"])
        self.assertEqual(len(self.exports()), 7)


class UnderWay(ReportTest):
    def setUp(self):
        super().setUp()
        self.use_nsys("slow")
        self.report("a.nsys-rep")
        self.environment["NSYS_PIPE"] = str(self.directory / "pipe")
        os.mkfifo(self.environment["NSYS_PIPE"])

    def start(self):
        command = subprocess.Popen(
            [WHYWAIT, "report", "a.nsys-rep"],
            cwd=self.directory,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.addCleanup(command.__exit__, None, None, None)
        self.addCleanup(command.kill)
        self.assertIn(b"exporting", command.stderr.readline())
        return command

    def half_exported(self):
        """Returns once nsys waits in the middle of its export, and lets it go on when closed."""
        return open(self.environment["NSYS_PIPE"], "w")

    def test_commands_at_once_share_one_export(self):
        commands = [self.start()]
        with self.half_exported():
            commands += [self.start(), self.start()]
            self.assertEqual(list(self.cache.glob("*.sqlite")), [])
        for command in commands:
            self.assertIn(b"528 us", command.stdout.read())
            self.assertEqual(command.wait(), 0)
        self.assertEqual((len(self.exports()), len(self.cached())), (1, 1))

    def test_a_signal_ends_nsys_too_and_leaves_nothing(self):
        for send, number in [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]:
            command = self.start()
            with self.half_exported() as pipe:
                send(command.pid, number)
                self.assertEqual(command.wait(), -number)
                no_reader = select.poll()
                no_reader.register(pipe, select.POLLERR)
                self.assertTrue(no_reader.poll(100_000))
            self.assertEqual(self.cached(), [])

    def test_a_killed_command_does_not_hold_up_the_next(self):
        command = self.start()
        with self.half_exported():
            os.killpg(command.pid, signal.SIGKILL)
            command.wait()
        self.use_nsys("sound")
        self.assertIn("528 us", self.exporting("report", "a.nsys-rep"))
