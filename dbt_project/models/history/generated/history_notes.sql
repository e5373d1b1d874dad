-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_notes'), [
    {"name": "note__total", "kind": "total", "value": "1", "rows": "true", "windows": [1, 4, 12, 24]},
    {"name": "note__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
]) }}
