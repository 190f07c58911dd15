"""Stands in for `nsys export`. Its reports are a line of magic, then the bytes of their export.

Its messages and exit codes are those of Nsight Systems 2026.1. The first argument says how it behaves.
"""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

MAGIC = b"NVIDIA Tegra Profiler Report 1.\n"
NEWER = "Report was created in Nsight Systems version (2026.3), newer than your current version (2024.1)."


def main():
    manner, *arguments = sys.argv[1:]
    if manner == "old" and "--include-blobs=true" in arguments:
        sys.exit("unrecognised option '--include-blobs=true'")
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["export"])
    parser.add_argument("--type", choices=["sqlite"], required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--quiet")
    parser.add_argument("--include-blobs")
    parser.add_argument("report", type=Path)
    given = parser.parse_args(arguments)
    with open(os.environ["NSYS_LOG"], "a") as log:
        print(json.dumps({"manner": manner, "report": given.report.name, "blobs": given.include_blobs}), file=log)

    content = given.report.read_bytes()
    if manner == "outdated":
        sys.exit(NEWER)
    if not content.startswith(MAGIC):
        sys.exit("Exportation error: Cannot read from stream.")
    export = content[len(MAGIC) :]
    given.output.write_bytes(export[:5000])
    if manner == "full":
        print("\nFailed to close database connection:\n[QuadDCommon::tag_message*] = disk I/O error", file=sys.stderr)
    if manner in ["full", "quits"]:
        return
    if manner == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if manner == "slow":  # Until the test closes the pipe.
        Path(os.environ["NSYS_PIPE"]).read_bytes()
    if manner == "overtaken":
        given.report.write_bytes(content + bytes(1))
    given.output.write_bytes(export)
    print("Processing 3 events")


if __name__ == "__main__":
    main()
