"""The closed set of operators. Each turns a signal into a feature: its name, words, and call of a dbt macro."""

from collections.abc import Sequence
from dataclasses import dataclass

from mhmodels.features import wording
from mhmodels.features.declaration import FeatureSource, Signal, WordedEntry, window_of
from mhmodels.features.wording import Wording


@dataclass(frozen=True)
class HistoryArray:
    """One column of a source's history: the stamps of some facts or, if it has a `value`, their values."""

    source: str
    name: str
    rows: str
    value: str = ""


@dataclass(frozen=True)
class MacroCall:
    macro: str
    arguments: tuple[str | int | HistoryArray | None, ...]

    @property
    def arrays(self) -> list[HistoryArray]:
        return [argument for argument in self.arguments if isinstance(argument, HistoryArray)]


@dataclass(frozen=True)
class AppliedOperator:
    name: str
    kind: str
    description: str
    wording: Wording
    call: MacroCall


def own_wording(declared: WordedEntry) -> Wording:
    return Wording(declared.says, declared.if_yes, declared.if_no, declared.unknown)


def _dates(source: FeatureSource, signal: Signal, *, ends: bool = False) -> HistoryArray:
    rows = signal.rows
    if source.has_ends:
        rows = f"change = {-1 if ends or signal.at == 'end' else 1} and ({rows})"
    return HistoryArray(source.name, f"{signal.name}__{'ends' if ends else 'facts'}", rows)


def apply(source: FeatureSource, signal: Signal, operator: str, among: Sequence[FeatureSource]) -> AppliedOperator:
    name, plural, one, many = signal.name, signal.plural, signal.one, signal.many or f"{signal.one}s"
    facts, ends, weeks = _dates(source, signal), _dates(source, signal, ends=True), window_of(operator)

    def call(macro: str, *more: str | int | HistoryArray | None) -> MacroCall:
        return MacroCall(macro, (source.name, facts, *more))

    if weeks or operator == "ever":
        when = wording.last(weeks) if weeks else "on record"
        total = call("total_less", ends, weeks) if source.ends_undo else call("total", weeks)
        return AppliedOperator(
            f"{plural}_{operator}", "count", f"Number of {many} {when}", wording.counted(one, many, when), total
        )
    match operator:
        case "open":
            about, words = f"Number of {many} with no known end", wording.counted(one, many, "still open")
            return AppliedOperator(f"{plural}_open", "count", about, words, call("total_less", ends))
        case "any_ever":
            return AppliedOperator(
                f"{name}_ever", "flag", f"Any {one} on record", wording.flag(f"{one} on record"), call("is_any")
            )
        case "current":
            about, words = f"Any {one} with no known end", wording.flag(f"current {one}")
            return AppliedOperator(f"{name}_current", "flag", about, words, call("is_any", ends))
        case "weeks_since" | "weeks_since_first":
            which = "last" if operator == "weeks_since" else "first"
            about, words = f"Weeks since the {which} {one}", wording.elapsed(which.title(), one)
            return AppliedOperator(f"{operator}_{name}", "elapsed", about, words, call(operator))
        case "latest":
            values = HistoryArray(
                source.name, f"{name}__values", facts.rows, f"({signal.value})::{'integer' if signal.whole else 'real'}"
            )
            return AppliedOperator(
                name, "value", signal.description, own_wording(signal), call("latest", values, signal.stale_after)
            )
        case "not_followed_up":
            named = {each.name: (its_source, each) for its_source in among for each in its_source.signals}
            if signal.followed_up_by not in named:
                raise ValueError(f"followed_up_by must name a signal, and {signal.followed_up_by!r} is none")
            other_source, other = named[signal.followed_up_by]
            said = f"No {other.one} since the last {one}"
            about, words = (
                f"{said}; one on the same day does not count",
                Wording(if_yes=said, if_no=f"No {one} awaiting follow-up"),
            )
            followed = call("not_followed", other_source.name, _dates(other_source, other))
            return AppliedOperator(f"{name}_not_followed_up", "flag", about, words, followed)
    raise ValueError(f"there is no operator {operator!r}")
