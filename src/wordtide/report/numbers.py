"""Numbers as a reader would write them."""


def percent(rate: float) -> str:
    """A rate with one decimal below 10%, and never rounded to nothing or to everything."""
    if 0 < rate < 0.0005:
        return "<0.1%"
    if 0.995 <= rate < 1:
        return ">99%"
    return f"{rate:.1%}" if 0 < rate < 0.0995 else f"{rate:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
