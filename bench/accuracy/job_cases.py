"""The samples with two ranks, and what is right for each."""

from dataclasses import dataclass

from manifest import RECORDINGS, ROOT

JOB_RECORDINGS = RECORDINGS / "jobs"
JOB_SAMPLES = ROOT / "samples" / "jobs"


@dataclass(frozen=True)
class JobCase:
    name: str
    source: str
    options: str
    finding: str  # The kind that the fixed variant stands for; empty if nothing can be gained.
    marker: str  # In a comment on the true line.

    def marked_line(self) -> int:
        lines = (JOB_SAMPLES / self.source).read_text(encoding="utf-8").splitlines()
        return next(number for number, line in enumerate(lines, 1) if self.marker in line)


JOB_CASES = [
    JobCase("ddp_straggler", "straggler.py", "", "remove_sleep", "SLOW: sleeps"),
    JobCase("fsdp_straggler", "straggler.py", "fsdp", "remove_sleep", "SLOW: sleeps"),
    JobCase("busy_straggler", "straggler.py", "busy", "slow_code", "SLOW: computes"),
    JobCase("stage_straggler", "stages.py", "", "remove_sleep", "SLOW: sleeps"),
    JobCase("mpi_straggler", "stencil.cu", "straggler", "remove_sleep", "SLOW: sleeps"),
    JobCase("waitall_straggler", "stencil.cu", "straggler requests", "remove_sleep", "SLOW: sleeps"),
    JobCase("polled_straggler", "stencil.cu", "straggler polled", "remove_sleep", "SLOW: sleeps"),
    JobCase("persistent_straggler", "stencil.cu", "straggler persistent", "remove_sleep", "SLOW: sleeps"),
    JobCase("halo_overlap", "stencil.cu", "", "overlap_halo", "SLOW: after the exchange"),
    JobCase("small_collectives", "small_collectives.py", "", "bucket_collectives", "SLOW: small"),
    JobCase("early_wait", "early_wait.py", "", "wait_later", "SLOW: waits at once"),
    JobCase("accumulate", "accumulate.py", "", "skip_gradient_sync", "SLOW: averages each time"),
    JobCase("late_gather", "late_gather.py", "", "prefetch_parameters", "SLOW: gathers late"),
    JobCase("dependent", "early_wait.py", "dependent", "", "SLOW: waits at once"),
]
