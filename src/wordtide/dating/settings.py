"""The options of a dating model, checked before any work."""

from dataclasses import dataclass

from wordtide.errors import InputError, listed

METHODS = ("auto", "nllr", "filtered-nllr", "kl", "periodic", "time-expressions", "pte")
SMOOTHINGS = {"linear": 0.1, "dirichlet": 2000.0, "floor": 1e-7}
"""Each kind of smoothing, and its usual strength."""
USUAL_FILTERS = ("top-words", "entropy", "interpolation", "word-filter", "collocations")
ENGLISH_FILTERS = ("pos", "senses", "concepts")


@dataclass(frozen=True)
class Settings:
    """See `Dater` for what each means."""

    method: str = "auto"
    stem: str | None = None
    seed: int = 0
    smoothing: str | None = None
    strength: float | None = None
    top_words: int | None = None
    merge_digits: bool = False
    filters: tuple[str, ...] | None = None
    wordnet: str | None = None
    pieces: bool = False
    """Whether `auto` counts parts of words. Fitting decides this from the corpus."""

    def __post_init__(self) -> None:
        _check_choice("--method", self.method, METHODS)
        only_for = {
            "--smoothing": (self.smoothing, ("nllr", "filtered-nllr")),
            "--strength": (self.strength, ("nllr", "filtered-nllr", "kl")),
            "--top-words": (self.top_words, ("nllr", "filtered-nllr")),
            "--filters": (self.filters, ("filtered-nllr",)),
            "--wordnet": (self.wordnet, ("filtered-nllr",)),
        }
        for option, (value, methods) in only_for.items():
            if value is not None and self.method not in methods:
                raise InputError(f"{option} needs --method {' or '.join(methods)}.")
        if self.smoothing is not None:
            _check_choice("--smoothing", self.smoothing, tuple(SMOOTHINGS))
        is_count = self.method == "kl" or self.smoothing == "dirichlet"
        if self.strength is not None and not 0 < self.strength < (1e12 if is_count else 1):
            limit = "" if is_count else " and below 1"
            raise InputError(f"--strength must be above 0{limit}; got {self.strength}.")
        if self.top_words is not None and self.top_words < 1:
            raise InputError(f"--top-words must be 1 or more; got {self.top_words}.")
        for name in self.filters or ():
            _check_choice("--filters", name, (*USUAL_FILTERS, *ENGLISH_FILTERS))
        if (self.uses("senses") or self.uses("concepts")) and not self.wordnet:
            raise InputError("The filters senses and concepts need --wordnet, WordNet's folder.")

    def uses(self, name: str) -> bool:
        """Whether a filter of `filtered-nllr` is on."""
        filters = USUAL_FILTERS if self.filters is None else self.filters
        return self.method == "filtered-nllr" and name in filters


def check_confidence(confidence: float) -> float:
    if not 0.05 <= confidence <= 0.99:
        raise InputError(f"--confidence must be from 0.05 to 0.99, such as 0.8; got {confidence}.")
    return confidence


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} must be one of {listed(choices)}; got {value!r}.")
