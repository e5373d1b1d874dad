-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('first_records'), [
    {"name": "seen__first_day", "kind": "first", "value": "own_day", "rows": "true", "windows": []},
]) }}
