"""The measures of accuracy, each with the limit beyond which a recording counts as a miss."""

from dataclasses import dataclass
from statistics import median

from outcomes import Json, Outcome, Variant


@dataclass(frozen=True)
class Score:
    key: str
    measure: str
    limit: str
    result: str
    misses: dict[str, str]  # The figure of each recording that falls short.
    allowed_misses: int = 0

    @property
    def met(self) -> bool:
        return len(self.misses) <= self.allowed_misses


def _count(key: str, measure: str, total: int, misses: dict[str, str], allowed: int = 0) -> Score:
    limit = f"all but {allowed}" if allowed else "all"
    return Score(key, measure, limit, f"{total - len(misses)} of {total}", misses, allowed)


def _worst(key: str, measure: str, shares: dict[str, float], limit: float) -> Score:
    misses = {name: f"{share:+.1%}" for name, share in shares.items() if abs(share) > limit}
    return Score(key, f"{measure}, worst", f"{limit:.0%}", f"{max(map(abs, shares.values()), default=0):.1%}", misses)


def _median(key: str, measure: str, shares: list[float], limit: float) -> Score:
    value = median(shares)
    misses = {"median": f"{value:.1%}"} if value > limit else {}
    return Score(key, f"{measure}, median", f"{limit:.0%}", f"{value:.1%}", misses)


def _causes(findings: list[Json]) -> str:
    return " + ".join(finding["cause"] for finding in findings) or "no finding"


def _score_pairs(pairs: list[Outcome]) -> list[Score]:
    if not pairs:
        return []
    close = {p.case.name: f"{gain:.0%}" for p in pairs if (gain := p.real_gain_ns / p.slow.real_ns) < 0.2}
    wrong = {
        p.case.name: "wrong line" if p.names_cause else _causes(p.applied)
        for p in pairs
        if not (p.names_cause and p.names_line)
    }
    outside = {p.case.name: "" for p in pairs if not p.gain_in_range}
    return [
        _count("apart", "The fixed variant is at least 20% faster", len(pairs), close),
        _count("cause", "The first finding names the true cause and line", len(pairs), wrong),
        _median("median_error", "Error of the predicted time", [abs(p.error) for p in pairs], 0.05),
        _worst("error", "Error of the predicted time", {p.case.name: p.error for p in pairs}, 0.2),
        _count("range", "The real gain is between low and high", len(pairs), outside, len(pairs) // 10),
        _median("width", "Width of that range against the slow time", [p.range_width for p in pairs], 0.2),
    ]


def _score_restraint(outcomes: list[Outcome]) -> list[Score]:
    clean = [o.slow for o in outcomes if o.case.kind == "control"]
    clean += [o.fixed for o in outcomes if o.fixed and o.case.kind not in ("situation", "trap")]
    false_alarms = {variant.name: _causes(variant.findings) for variant in clean if variant.findings}
    named = [outcome for outcome in outcomes if outcome.names_cause and outcome.applied]
    mislabelled = {o.slow.name: o.applied[0]["safety"] for o in named if o.applied[0]["safety"] != o.case.safety}
    return [
        _count("quiet", "No finding on a control or a fixed variant", len(clean), false_alarms),
        _count("safe", "The fix has the `safety` that its program allows", len(named), mislabelled),
    ]


def _score_traces(variants: list[Variant], single_threaded: list[Variant]) -> list[Score]:
    def replay(key: str) -> dict[str, float]:
        return {variant.name: variant.process["replay"][key] for variant in variants}

    held_out = [error for error in replay("held_out_error").values() if error is not None]
    untraced = {variant.name: variant.untraced_error for variant in single_threaded}
    return [
        _median("held_out", "Held-out error", held_out, 0.05),
        _worst("replay", "Error of the replay with no fix", replay("error"), 0.03),
        _worst("starts", "95th percentile of its start times' error", replay("start_error_p95"), 0.03),
        _worst("anchored", "Anchored share", replay("anchored"), 0.02),
        _worst("untraced", "Error of `untraced_ns` with one thread", untraced, 0.1),
        _worst("unknown", "Share of `unknown` stalls", {v.name: v.unknown_share for v in variants}, 0.02),
    ]


def score_samples(outcomes: list[Outcome]) -> list[Score]:
    variants = [variant for outcome in outcomes for variant in outcome.variants()]
    single_threaded = [variant for outcome in outcomes if not outcome.case.threads for variant in outcome.variants()]
    return [
        *_score_pairs([outcome for outcome in outcomes if outcome.case.causes]),
        *_score_restraint(outcomes),
        *_score_traces(variants, single_threaded),
    ]


def score_traps(traps: list[Outcome]) -> list[Score]:
    harmless = {trap.case.name: "" for trap in traps if not trap.tempting_is_wrong}
    unguarded = {trap.case.name: "" for trap in traps if not trap.is_guarded}
    unwarned = {trap.case.name: "" for trap in traps if trap.warned_of != ({"tempting"} if trap.case.races else set())}
    pairs = [trap for trap in traps if trap.fixed]
    other = {
        trap.case.name: _causes(trap.applied)
        for trap in pairs
        if not (trap.names_cause and trap.names_line and trap.applied[0]["safety"] == trap.case.safety)
    }
    return [
        _count("corrupts", "The tempting change gives wrong results", len(traps), harmless),
        _count("guarded", "It is not offered, or only with its wait, second buffer or condition", len(traps), unguarded),
        _count("warned", "`diff` sees a race just where two GPU operations have one", len(traps), unwarned),
        _count("checked", "The findings are those of the fixed variant", len(pairs), other),
        _worst("error", "Error of the predicted time", {trap.case.name: trap.error for trap in pairs}, 0.2),
    ]


def score_imported(errors: dict[str, float]) -> Score:
    misses = {name: f"{error:.1%}" for name, error in errors.items() if abs(error) > 0.05}
    return _count("imported", "The replay with no fix is within 5%", len(errors), misses, 1)
