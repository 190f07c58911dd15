"""`whywait probe` on a real GPU. The argument is the whywait executable."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77


def probe(cache, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_DEVICE_MAX_CONNECTIONS"}
    environment |= {"XDG_CACHE_HOME": cache} | settings
    done = subprocess.run([sys.argv[1], "probe", "--format", "json"], env=environment, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    if "no NVIDIA driver" in done.stderr or "finds no GPU" in done.stderr:
        sys.exit(SKIPPED)
    assert done.returncode == 0
    result = json.loads(done.stdout)
    assert json.loads(Path(cache, "whywait", f"probe-{result['uuid']}.json").read_text()) == result
    assert result["tracer_cost"] is not None
    return result["abilities"]


with tempfile.TemporaryDirectory() as directory:
    default = probe(directory)
    single = probe(directory, CUDA_DEVICE_MAX_CONNECTIONS="1")

assert (default["independent_streams"], single["independent_streams"]) == (8, 1)
assert single["copies_in_issue_order"]
assert not (default["directions_overlap"] and default["copies_in_issue_order"])
