"""The closed set of operators. Each turns a signal into a feature: its name, words, and call of a dbt macro."""

from dataclasses import dataclass

from mhmodels.features import wording
from mhmodels.features.declaration import Signal, Source, Worded, sources, window_of
from mhmodels.features.wording import Wording


@dataclass(frozen=True)
class Measure:
    """One array of running values in a source's history."""

    source: str
    name: str
    kind: str
    value: str
    rows: str


@dataclass(frozen=True)
class Operation:
    name: str
    kind: str
    description: str
    wording: Wording
    macro: str
    measures: tuple[Measure, ...]
    arguments: tuple[str | int, ...]
    window: int | None = None
    whole: bool = False


def own_wording(declared: Worded) -> Wording:
    return Wording(declared.says, declared.if_yes, declared.if_no, declared.unknown)


def _measure(source: Source, signal: Signal, role: str) -> Measure:
    rows = signal.rows
    if source.has_ends and role != "open":
        rows = f"change = {1 if signal.at == 'start' else -1} and ({rows})"
    kind, value = {
        "total": ("total", signal.amount),
        "open": ("total", "change"),
        "last_day": ("last", "own_day"),
        "first_day": ("first", "own_day"),
        "latest": ("latest", signal.value),
        "highest": ("highest", signal.value),
    }[role]
    return Measure(source.name, f"{signal.name}__{role}", kind, value, rows)


def _find(name: str) -> tuple[Source, Signal]:
    return {signal.name: (source, signal) for source in sources() for signal in source.signals}[name]


def apply(source: Source, signal: Signal, operator: str) -> Operation:
    name, plural, one, many = signal.name, signal.plural, signal.one, signal.many or f"{signal.one}s"

    def reading(feature: str, kind: str, description: str, words: Wording, macro: str, role: str) -> Operation:
        measure, weeks = _measure(source, signal, role), window_of(operator)
        arguments = (source.name, measure.name, *([weeks] if weeks else []))
        return Operation(feature, kind, description, words, macro, (measure,), arguments, weeks, signal.whole)

    if weeks := window_of(operator):
        when = wording.last(weeks)
        words = wording.counted(one, many, when)
        return reading(f"{plural}_{operator}", "count", f"Number of {many} {when}", words, "total_in_window", "total")
    match operator:
        case "ever":
            words = wording.counted(one, many, "on record")
            return reading(f"{plural}_ever", "count", f"Number of {many} on record", words, "total", "total")
        case "open":
            words = wording.counted(one, many, "still open")
            return reading(f"{plural}_open", "count", f"Number of {many} with no known end", words, "total", "open")
        case "any_ever":
            words = wording.flag(f"{one} on record")
            return reading(f"{name}_ever", "flag", f"Any {one} on record", words, "is_any", "total")
        case "current":
            words = wording.flag(f"current {one}")
            return reading(f"{name}_current", "flag", f"Any {one} with no known end", words, "is_any", "open")
        case "weeks_since":
            about, words = f"Weeks since the last {one}", wording.elapsed("Last", one)
            return reading(f"weeks_since_{name}", "elapsed", about, words, "weeks_since", "last_day")
        case "weeks_since_first":
            about, words = f"Weeks since the first {one}", wording.elapsed("First", one)
            return reading(f"weeks_since_first_{name}", "elapsed", about, words, "weeks_since", "first_day")
        case "latest" if signal.stale_after:
            value, day = _measure(source, signal, "latest"), _measure(source, signal, "last_day")
            arguments = (source.name, value.name, day.name, signal.stale_after)
            about, words = signal.description, own_wording(signal)
            macro = "value_unless_stale"
            return Operation(name, "value", about, words, macro, (value, day), arguments, whole=signal.whole)
        case "latest" | "highest":
            return reading(name, "value", signal.description, own_wording(signal), "value_of", operator)
        case "not_followed_up":
            other_source, other = _find(signal.followed_up_by)
            day, other_day = _measure(source, signal, "last_day"), _measure(other_source, other, "last_day")
            said = f"No {other.one} since the last {one}"
            words = Wording(if_yes=said, if_no=f"No {one} awaiting follow-up")
            names = (source.name, day.name, other_source.name, other_day.name)
            about = f"{said}; one on the same day does not count"
            return Operation(f"{name}_not_followed_up", "flag", about, words, "not_followed", (day, other_day), names)
    raise ValueError(f"{source.name}.yml: {signal.name} names the unknown operator {operator!r}")
