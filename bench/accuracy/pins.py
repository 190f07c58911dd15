"""Each pair's error as it was last accepted, so that none can grow unseen, be it a known miss or far inside its limit."""

import json
from pathlib import Path

PINS = Path(__file__).with_name("pinned_errors.json")
SLACK = 0.5  # Percentage points.


def _read() -> dict[str, list[float]]:
    pins: dict[str, list[float]] = json.loads(PINS.read_text(encoding="utf-8"))
    return pins


def _percent(errors: list[float]) -> list[float]:
    return [round(100 * error, 1) for error in errors]


def pin_errors(errors: dict[str, list[float]]) -> None:
    pins = _read() | {name: _percent(by_mode) for name, by_mode in errors.items()}
    lines = [f"  {json.dumps(name)}: {json.dumps(pinned)}" for name, pinned in sorted(pins.items())]
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def moved_errors(errors: dict[str, list[float]]) -> list[str]:
    """A smaller error counts too, since the pin would otherwise let it grow back."""
    pins = _read()
    return [
        f"{name}: the errors are {_percent(by_mode)}%, and {PINS.name} has {pins.get(name)}; --pin accepts them"
        for name, by_mode in errors.items()
        if name not in pins or any(abs(now - pinned) > SLACK for now, pinned in zip(_percent(by_mode), pins[name]))
    ]
