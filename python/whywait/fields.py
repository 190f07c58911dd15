"""The types of the JSON's objects, which docs/json.md describes. Times are nanoseconds, and shares run from 0 to 1."""

from typing import Any, Optional

from ._objects import Fields


class Statement(Fields):
    text: str
    explain: Optional[str]


class Site(Fields):
    file: Optional[str]
    line: Optional[int]
    function: Optional[str]
    module: Optional[str]
    library: Optional[str]
    label: str
    api: str
    count: int


class BlockingSite(Site):
    cause: str
    blocked_ns: int


class FailedCall(Site):
    code: int
    name: str
    loses_work: bool


class Occupation(Site):
    kernel: Optional[str]
    state: Optional[str]
    total_ns: int


class PossibleBlockingSite(Fields):
    file: Optional[str]
    line: Optional[int]
    function: Optional[str]
    api: str


class LostOrdering(Fields):
    first: str
    second: str


class Finding(Fields):
    """A fix that is offered. `fix` is its headline, and `change` its code."""

    number: int
    cause: str
    kind: str
    fix: str
    gain_ns: int
    gain_low_ns: int
    gain_high_ns: int
    upper_bound: bool
    predicted_ns: int
    safety: str
    conditional: bool
    diagnosis: str
    change: str
    assumes: str
    on_top_of: list[int]
    instead_of: list[int]
    explain: Optional[str]
    sites: list[Site]
    buffers: list[Site]
    lost_orderings: list[LostOrdering]


class Dismissed(Fields):
    cause: str
    fix: str
    where: Optional[str]
    gain_ns: int
    reason: str
    refused: bool
    explain: Optional[str]


class UnorderedWrite(Fields):
    pair: str
    text: str


class Operations(Fields):
    kernel: int
    copy: int  # type: ignore[assignment]  # It hides dict's method.
    memset: int


class Unions(Fields):
    compute: int
    collective: int
    h2d: int
    d2h: int
    d2d: int
    peer: int
    memset: int


class OverlapTimes(Fields):
    copy_compute: int
    h2d_d2h: int
    collective_compute: int
    compute_compute: int


class Overlap(Fields):
    achieved: Optional[float]
    possible: Optional[float]
    limited_by: str


class Occupancy(Fields):
    h2d: Optional[float]
    d2h: Optional[float]
    any: Optional[float]


class BytesByMemory(Fields):
    pageable: int
    pinned: int
    managed: int
    device: int
    unknown: int


class CountBySize(Fields):
    to_4KiB: int
    to_64KiB: int
    to_1MiB: int
    to_16MiB: int
    larger: int


class Transfers(Fields):
    count: int
    bytes: int
    engine_bytes_per_s: Optional[float]
    caller_bytes_per_s: Optional[float]
    link_bytes_per_s: Optional[float]
    link_measured: bool
    bytes_by_memory: BytesByMemory
    count_by_size: CountBySize


class Stream(Fields):
    id: int
    label: str
    priority: Optional[int]
    operations: int
    busy_ns: int
    held_ns: int


class Kernel(Fields):
    name: str
    count: int
    total_ns: int


class Stall(Fields):
    cause: str
    held: bool
    total_ns: int
    count: int
    worst_ns: int
    waiter: Optional[str]
    waited_for: str
    explain: Optional[str]


class Figures(Fields):
    """What a GPU did in the window, or in its steady part."""

    span_ns: int
    busy_ns: int
    threads: float
    operations: Operations
    union_ns: Unions
    overlap_ns: OverlapTimes
    occupancy: Occupancy
    overlap: dict[str, Overlap]
    transfers: dict[str, Transfers]
    stalls_ns: dict[str, int]
    held_ns: dict[str, int]
    streams: list[Stream]
    top_kernels: list[Kernel]


class _Gpu(Fields):
    id: int
    name: Optional[str]
    uuid: Optional[str]
    copy_engines: Optional[int]
    sm_count: Optional[int]
    pcie_generation: Optional[int]
    pcie_width: Optional[int]


class Device(Figures, _Gpu):
    steady: Figures
    steady_stalls_ns: dict[str, int]
    worst_stalls: list[Stall]


class Phase(Fields):
    kind: str
    name: str
    number: Optional[int]
    judged: bool
    start_ns: int
    length_ns: int


class Iterations(Fields):
    name: Optional[str]
    count: int
    median_ns: int
    worst_ns: int
    fill_window: bool
    slow_count: int
    slow: list[Statement]


class Pace(Fields):
    iteration_ns: int
    median_ns: int
    spread: Optional[float]
    gap_ns: int
    with_gaps: bool
    idle_ns: int
    warm_up: int
    slow_start_ns: list[int]


class Replay(Fields):
    error: float
    held_out_error: Optional[float]
    start_error_p95: float
    anchored: float
    sampled: float


class CriticalPath(Fields):
    sms: int
    link: int
    launches: int
    host_work: int
    collectives: int
    waits: int
    page_faults: int
    unknown: int
    tracer: int


class Verdict(Fields):
    bound: str
    headline: str
    text: str
    explain: Optional[str]
    reasons: list[Statement]


class Line(Fields):
    function: str
    file: str
    line: int
    label: str


class HostTime(Line):
    state: str
    exposed_ns: int
    inside: Optional[str]
    blocked_in: Optional[str]
    follows: Optional[Line]


class Communication(Fields):
    name: str
    where: Optional[str]
    library: str
    communicator: Optional[str]
    group_size: Optional[int]
    one_to_one: bool
    device: Optional[int]
    lane: int
    count: int
    bytes: Optional[float]
    bus_bytes: Optional[float]
    total_ns: int
    waiting_ns: Optional[int]
    matched: int
    came_last: int
    calls: Any


class Process(Fields):
    rank: Optional[int]
    pid: Optional[int]
    world_size: Optional[int]
    host: Optional[str]
    command: Optional[str]
    run: Optional[str]
    label: Optional[str]
    trace: str
    source: str
    shares_file: bool
    verdict: Verdict
    complete: bool
    lost_records: int
    errors: list[FailedCall]
    warnings: list[str]
    limits: list[str]
    range: Optional[str]
    range_count: Optional[int]
    phases: list[Phase]
    window_ns: int
    startup_ns: int
    idle_ns: int
    pauses_ns: int
    steady_ns: int
    untraced_ns: int
    untraced_steady_ns: int
    untraced_trusted: bool
    tracer_cost_measured: bool
    best_ns: int
    best_conditional_ns: int
    iterations: Optional[Iterations]
    pace: Optional[Pace]
    replay: Replay
    critical_path_ns: CriticalPath
    buffers_seen: Optional[float]
    devices: list[Device]
    findings: list[Finding]
    dismissed: list[Dismissed]
    unordered_writes: Optional[list[UnorderedWrite]]
    host_time: Optional[list[HostTime]]
    blocking_sites: list[BlockingSite]
    possible_blocking_sites: list[PossibleBlockingSite]
    communication: list[Communication]
    occupations: list[Occupation]


class _Members(Fields):
    processes: list[int]
    ranks: list[Optional[int]]


class Straggler(_Members):
    cost: float
    cause: Optional[str]
    site: Optional[Site]
    gain: Optional[float]
    text: str


class Collective(_Members):
    name: str
    where: Optional[str]
    library: str
    communicator: Optional[str]
    group_size: Optional[int]
    participants: int
    count: float
    bytes: Optional[float]
    bus_bandwidth: Optional[float]
    total_ns: int
    transfer_ns: Optional[int]
    waiting_ns: Optional[int]
    why_unsplit: Optional[str]
    matched: float
    often_last: Optional[int]
    last_share: Optional[float]


class JobFinding(_Members):
    typical: int
    joint: bool
    gain: float
    least_gain: float
    most_gain: float
    finding: Finding


class JobReplay(Fields):
    error: float
    error_with_typical_transfers: Optional[float]


class Job(Fields):
    one_run: bool
    world_size: Optional[int]
    missing_ranks: list[int]
    unreadable: list[str]
    warnings: list[str]
    limits: list[str]
    straggler: Optional[Straggler]
    collectives: list[Collective]
    findings: list[JobFinding]
    dismissed: list[JobFinding]
    replay: Optional[JobReplay]


class Work(Fields):
    kernels: int
    threads: float
    bytes: float


class Side(Fields):
    """One of the two runs of a diff."""

    traces: list[str]
    notes: list[str]
    warnings: list[str]
    gpu: Optional[str]
    source: str
    iteration: Optional[str]
    iterations: Optional[int]
    iteration_ns: Optional[int]
    steady_ns: int
    kernels: int
    noise: float
    statistic: str
    gap_ns: int
    with_gaps: bool
    idle_ns: int
    warm_up: int
    work: Work
    phase: int
    phases: int
    other_phases_ns: Optional[int]
    outside_ns: int
    failed_calls: list[str]


class TimeChange(Fields):
    unit: Optional[str]
    before_ns: int
    after_ns: int
    noise_ns: int
    change: str


class OverlapChange(Fields):
    before: Optional[float]
    after: Optional[float]


class StallChange(Fields):
    before_ns: int
    after_ns: int
    changed: bool


class FindingChange(Fields):
    before_gain: Optional[float]
    after_gain: Optional[float]
    before: Optional[Finding]
    after: Optional[Finding]


class FindingChanges(Fields):
    gone: list[FindingChange]
    new: list[FindingChange]
    stays: list[FindingChange]
    borderline: list[FindingChange]


class SiteChanges(Fields):
    gone: list[BlockingSite]
    new: list[BlockingSite]


class Prediction(Fields):
    outcome: str
    gain_ns: int
    gain_low_ns: int
    gain_high_ns: int
    upper_bound: bool
    measured_gain_ns: int


class Budget(Fields):
    budget: str
    kept: bool
    text: str
    sites: list[Site]
