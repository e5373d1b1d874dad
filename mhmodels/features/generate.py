"""Writes dbt's inputs and the feature dictionary from the declaration. Run by `make generate`."""

import json
from collections import defaultdict
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import yaml

from mhmodels.features.catalogue import LABEL, Feature, features
from mhmodels.features.declaration import sources
from mhmodels.features.operators import Measure

_NOTICE = "Written by `make generate` from mhmodels/features/declared. Do not edit."
_KEYS = {
    "patient_id": "The patient's pseudonym.",
    "week": "The Monday on which the list is used. Every feature uses only what was known before it began.",
    LABEL: "1 if a crisis episode starts in this week or the next three. Empty until those 28 days have passed.",
    "patient_key": "A number for the patient that holds for one build only.",
    "row_hash": "A stable hash of patient and week, for sampling.",
    "opted_out": "Whether the patient is left out of training and evaluation.",
    "died_within_28d": "Whether the patient died in the 28 days from this Monday. It uses hindsight: never a feature.",
}
Windows = dict[Measure, list[int]]


def _histories() -> dict[str, Windows]:
    histories: dict[str, Windows] = defaultdict(dict)
    for done in (feature.operation for feature in features().values() if feature.operation):
        for measure in done.measures:
            histories[measure.source].setdefault(measure, []).extend([done.window] if done.window else [])
    return histories


def _call(macro: str, *arguments: object) -> str:
    return f"{{{{ {macro}({', '.join(json.dumps(argument) for argument in arguments)}) }}}}"


def _history_model(facts: str | None, measures: Windows) -> str:
    fields = ("name", "kind", "value", "rows")
    lines = (
        json.dumps({field: asdict(measure)[field] for field in fields} | {"windows": windows})
        for measure, windows in measures.items()
    )
    listed = "".join(f"    {line},\n" for line in lines)
    return f"-- {_NOTICE}\n{{{{ history(ref('{facts}'), [\n{listed}]) }}}}\n"


def _unpacked(source: str, measures: Windows) -> str:
    arrays = [measure.name for measure in measures]
    for measure, windows in measures.items():
        arrays += [f"{measure.name}_own"] if windows else []
        arrays += [f"{measure.name}_overdue_{weeks}" for weeks in windows]
    timelines = ["known", "own", "overdue"] if any(measures.values()) else ["known"]
    return f"{{{{ unpacked(ref('history_{source}'), '{source}', {timelines}, {arrays}) }}}}"


def _view_macros() -> str:
    histories, declared = _histories(), features().values()
    macros = {
        "declared_histories": [_unpacked(source, measures) for source, measures in histories.items()],
        "declared_places": [
            _call("places", source, sorted({weeks for windows in measures.values() for weeks in windows}))
            for source, measures in histories.items()
        ],
        "declared_operators": [
            f"{_call(done.macro, *done.arguments)}{'::integer' if done.whole else ''} as {done.name},"
            for done in (feature.operation for feature in declared if feature.operation)
        ],
        "declared_features": [f"{each.sql} as {each.name}," if each.sql else f"{each.name}," for each in declared],
    }
    return f"{{# {_NOTICE} #}}\n" + "".join(
        f"\n{{% macro {name}() %}}\n" + "".join(f"    {line}\n" for line in lines) + "{% endmacro %}\n"
        for name, lines in macros.items()
    )


def _descriptions() -> str:
    described = _KEYS | {name: f"{feature.description}." for name, feature in features().items()}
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
    return f"# {_NOTICE}\n" + yaml.safe_dump({"models": models}, sort_keys=False, default_flow_style=None, width=200)


def _dictionary() -> str:
    def category(feature: Feature) -> str:
        return feature.source.category

    page = (
        f"<!-- {_NOTICE} -->\n# Feature dictionary\n\nThere are {len(features())} features. "
        "[Weeks and features](features.md) gives the rules that they all follow.\n"
    )
    for name, group in groupby(features().values(), category):
        rows = [f"| `{feature.name}` | {feature.description} |\n" for feature in group]
        page += (
            f"\n## {name[0].upper()}{name[1:]} ({len(rows)})\n\n| feature | meaning |\n| --- | --- |\n{''.join(rows)}"
        )
    return page


def generated_files() -> dict[str, str]:
    """Each file's text, by its path from the repository's root."""
    facts = {source.name: source.facts for source in sources()}
    return {
        **{
            f"dbt_project/models/history/generated/history_{source}.sql": _history_model(facts[source], measures)
            for source, measures in _histories().items()
        },
        "dbt_project/macros/generated/declared.sql": _view_macros(),
        "dbt_project/models/marts/generated/features.yml": _descriptions(),
        "docs/feature-dictionary.md": _dictionary(),
    }


if __name__ == "__main__":
    files = generated_files()
    for stale in Path("dbt_project").glob("m*/**/generated/*"):
        stale.unlink()
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
