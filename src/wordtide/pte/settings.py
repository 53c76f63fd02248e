"""The options of a fit, checked, with the gaps filled in from a preset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from wordtide.batches import cores
from wordtide.errors import InputError, listed

NETWORKS = ("ww", "wd", "wl")
_PRESETS = {"default": ("pretrain", 0.1), "paper": ("joint", 0.025)}
_RANGES = {
    "dimensions": (1, 1_024),
    "negatives": (1, 100),
    "window": (1, 1_000),
    "samples": (1, 10**13),
    "min_count": (1, 10**9),
    "folds": (0, 100),
    "threads": (1, 1_024),
    "seed": (0, 2**63),
}


@dataclass(frozen=True)
class Settings:
    """See `wordtide.PTE` for what each means. None is "choose from the data or the preset"."""

    preset: str = "default"
    networks: str | Sequence[str] = "ww,wd,wl"
    schedule: str | None = None
    dimensions: int = 100
    negatives: int = 5
    window: int = 5
    samples: int | None = None
    rate: float | None = None
    min_count: int | None = None
    folds: int | None = None
    threads: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("preset", self.preset, tuple(_PRESETS))
        _check_choice("schedule", self.training_schedule, ("joint", "pretrain"))
        for name in self.network_names or [""]:
            _check_choice("networks", name, NETWORKS)
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is None and getattr(Settings, name) is None:
                continue
            if not (_is_number(value) and value == int(value) and least <= value <= most):
                raise InputError(
                    f"--{name.replace('_', '-')} must be a whole number from {least:,} to "
                    f"{most:,}; got {value!r}."
                )
            object.__setattr__(self, name, int(value))
        if self.folds == 1:
            raise InputError("--folds must be 2 or more, or 0 to hold nothing out; got 1.")
        if self.rate is not None:
            if not (_is_number(self.rate) and self.rate > 0):
                raise InputError(f"--rate must be a number above 0; got {self.rate!r}.")
            object.__setattr__(self, "rate", float(self.rate))
        object.__setattr__(self, "networks", ",".join(self.network_names))

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    @property
    def network_names(self) -> list[str]:
        names = self.networks
        if isinstance(names, str):
            names = names.replace("+", " ").replace(",", " ").split()
        return list(dict.fromkeys(names))

    @property
    def training_schedule(self) -> str:
        return self.schedule or _PRESETS[self.preset][0]

    @property
    def first_rate(self) -> float:
        return self.rate or _PRESETS[self.preset][1]

    @property
    def thread_count(self) -> int:
        return self.threads or cores()


def _is_number(value: Any) -> bool:
    return isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))


def _check_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise InputError(f"--{name} must be among {listed(allowed)}; got {value!r}.")
