"""Programs that run one timed round on request, so that several can take turns and share the machine's drift."""

import os
import select
import signal
import statistics
import subprocess
from pathlib import Path

PATIENCE_SECONDS = 120


class Worker:
    def __init__(self, directory: Path, command: list[str], variables: dict[str, str]) -> None:
        self.directory = directory
        directory.mkdir(parents=True)
        pipes = {"REQUESTS": str(directory / "requests"), "REPLIES": str(directory / "replies")}
        for path in pipes.values():
            os.mkfifo(path)
        self.requests, self.replies = (os.open(path, os.O_RDWR) for path in pipes.values())
        with open(directory / "log", "w") as log:
            self.process = subprocess.Popen(
                command, env=os.environ | pipes | variables, cwd=directory, stdout=log, stderr=log, start_new_session=True
            )

    def round(self) -> float:
        os.write(self.requests, b"\n")
        if not select.select([self.replies], [], [], PATIENCE_SECONDS)[0]:
            raise TimeoutError(f"{self.process.args!r} did not answer: {(self.directory / 'log').read_text()}")
        return float(os.read(self.replies, 100))

    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 1e6

    def finish(self) -> None:
        os.close(self.requests)
        self.process.wait(PATIENCE_SECONDS)

    def kill(self) -> None:
        """Ends the program even where a profiler has put it in a session of its own."""
        if self.process.poll() is None:
            os.close(self.requests)
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def median_rounds(groups: dict[str, list[Worker]], rounds: int) -> dict[str, float]:
    """The median of each group's rounds, in seconds. The workers take turns, in alternating order."""
    turns = [(name, worker) for name, workers in groups.items() for worker in workers]
    seconds: dict[str, list[float]] = {name: [] for name in groups}
    for _ in range(rounds):
        turns.reverse()
        for name, worker in turns:
            seconds[name].append(worker.round())
    return {name: statistics.median(values) for name, values in seconds.items()}
