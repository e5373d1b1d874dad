"""Writes dbt's inputs and the feature dictionary from the declaration: for `make generate`, and for a home's build."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path

import yaml

from mhmodels.features.catalogue import KEYS, Catalogue, Feature, features
from mhmodels.features.declaration import FeatureSource, sources
from mhmodels.features.operators import HistoryArray, MacroCall

_NOTICE = "Written by `make generate` from mhmodels/features/declared. Do not edit."


@dataclass
class History:
    """A source's arrays, by the facts that they hold, so that signals with the same facts share one."""

    dates: dict[str, str] = field(default_factory=dict)
    latest: dict[str, tuple[str, dict[str, str]]] = field(default_factory=dict)  # an array of updates, and of values

    def name(self, array: HistoryArray, *, is_latest: bool) -> str:
        if not is_latest:
            return self.dates.setdefault(array.rows, array.name)
        updates, values = self.latest.setdefault(array.rows, (array.name.replace("__facts", "__updates"), {}))
        return values.setdefault(array.value, array.name) if array.value else updates

    @property
    def arrays(self) -> list[str]:
        return [
            *self.dates.values(),
            *(name for first, rest in self.latest.values() for name in (first, *rest.values())),
        ]


def _histories(catalogue: Catalogue) -> dict[str, History]:
    """The narrowest first, because each join in the view carries the columns of all those before it."""
    histories: dict[str, History] = defaultdict(History)
    for call in (feature.call for feature in catalogue.values() if feature.call):
        for array in call.arrays:
            histories[array.source].name(array, is_latest=call.macro == "latest")
    return dict(sorted(histories.items(), key=lambda named: len(named[1].arrays)))


def _macro(name: str, *arguments: object) -> str:
    return f"{{{{ {name}({', '.join(map(json.dumps, arguments))}) }}}}"


def _by_code(source: FeatureSource, history: History) -> dict[str, tuple[int, str]]:
    """Each array's code and part."""
    numbers = {signal.name: number for number, signal in enumerate(source.signals, 1)}
    return {name: (numbers[name.rpartition("__")[0]], name.rpartition("__")[2]) for name in history.arrays}


def _signal_numbers(source: FeatureSource, history: History) -> dict[str, int]:
    if source.is_by_code:
        return {name: 2 * code - (part != "ends") for name, (code, part) in _by_code(source, history).items()}
    return {name: number for number, name in enumerate(history.dates.values(), 1)}


def _history_model(source: FeatureSource, history: History) -> str:
    if source.is_by_code:
        arrays = json.dumps(_by_code(source, history))
        return f"-- {_NOTICE}\n{{{{ history_by_code(ref('{source.facts}'), {arrays}) }}}}\n"
    dates = {name: rows for rows, name in history.dates.items()}
    latest = {
        name: [rows, {column: value for value, column in values.items()}]
        for rows, (name, values) in history.latest.items()
    }
    arguments = [f"ref('{source.facts}')", json.dumps(dates, indent=4)]
    arguments += [f"latest={json.dumps(latest, indent=4)}"] if latest else []
    arguments += [f"repeat='{source.repeat}'"] if source.repeat else []
    if source.is_own:  # which may want a few of millions of events
        arguments += ["only=" + json.dumps(" or ".join(f"({rows})" for rows in (*history.dates, *history.latest)))]
    return f"-- {_NOTICE}\n{{{{ history({', '.join(arguments)}) }}}}\n"


def _view_macros(catalogue: Catalogue, named: Mapping[str, FeatureSource]) -> str:
    histories, declared = _histories(catalogue), catalogue.values()

    def operator(call: MacroCall) -> str:
        named = (
            histories[each.source].name(each, is_latest=call.macro == "latest")
            if isinstance(each, HistoryArray)
            else each
            for each in call.arguments
            if each is not None
        )
        return _macro(call.macro, *named)

    spans = {feature.window or 0 for feature in declared}
    spans |= {signal.stale_after or 0 for source in named.values() for signal in source.signals}
    macros = {
        "declared_histories": [
            f"{{{{ unpacked(ref('history_{source}'), '{source}', {history.arrays}) }}}}"
            for source, history in histories.items()
        ],
        "declared_bounds": [
            *(f"{_macro('bound', weeks)}," for weeks in sorted(spans)),
            *(f"{_macro('pending_bound', source)}," for source in histories),
        ],
        "declared_operators": [f"{operator(each.call)} as {each.name}," for each in declared if each.call],
        "declared_features": [f"{each.sql} as {each.name}," if each.sql else f"{each.name}," for each in declared],
    }
    numbers = {
        name: at
        for source, history in histories.items()
        for name, at in _signal_numbers(named[source], history).items()
    }
    lookup = f"\n{{% macro signal_number(name) %}}{{{{ {json.dumps(numbers, indent=4)}[name] }}}}{{% endmacro %}}\n"
    return f"{{# {_NOTICE} #}}\n{lookup}" + "".join(
        f"\n{{% macro {name}() %}}\n" + "".join(f"    {line}\n" for line in lines) + "{% endmacro %}\n"
        for name, lines in macros.items()
    )


def _descriptions(catalogue: Catalogue) -> str:
    described = KEYS | {name: f"{feature.description}." for name, feature in catalogue.items()}
    columns = [{"name": name, "description": description} for name, description in described.items()]
    build = {"name": "build_id", "description": "The build that made the row. `risk.runs` names each list's build."}
    models = [
        {
            "name": "patient_weeks",
            "description": "One row for each week and patient scored in it. It is computed as it is read: filter it.",
            "columns": columns,
        },
        {
            "name": "scored_weeks",
            "description": "The features of the weeks most recently built, as they were then. It is never dropped.",
            "columns": [*columns, build],
        },
    ]
    return f"# {_NOTICE}\n" + yaml.dump(
        {"models": models}, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=200
    )


def _dictionary() -> str:
    def category(feature: Feature) -> str:
        return feature.source.category

    page = (
        f"<!-- {_NOTICE} -->\n# Feature dictionary\n\nThere are {len(features())} features. "
        "[Weeks and features](../features.md) gives the rules that they all follow.\n"
    )
    for name, group in groupby(features().values(), category):
        rows = [f"| `{feature.name}` | {feature.description} |\n" for feature in group]
        page += (
            f"\n## {name[0].upper()}{name[1:]} ({len(rows)})\n\n| feature | meaning |\n| --- | --- |\n{''.join(rows)}"
        )
    return page


@cache
def dbt_files(declared: str = "[]") -> dict[str, str]:
    """Each file's text, by its path in the dbt project."""
    catalogue, named = features(declared), {source.name: source for source in sources(declared)}
    return {
        **{
            f"models/history/generated/history_{source}.sql": _history_model(named[source], history)
            for source, history in _histories(catalogue).items()
        },
        "macros/generated/declared.sql": _view_macros(catalogue, named),
        "models/marts/generated/features.yml": _descriptions(catalogue),
    }


def generated_files() -> dict[str, str]:
    """Each file's text, by its path from the repository's root."""
    in_project = {f"dbt_project/{name}": text for name, text in dbt_files().items()}
    return in_project | {"docs/reference/features.md": _dictionary()}


if __name__ == "__main__":
    files = generated_files()
    for stale in Path("dbt_project").glob("m*/**/generated/*"):
        stale.unlink()
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
