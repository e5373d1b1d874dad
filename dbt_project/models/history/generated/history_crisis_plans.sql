-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_crisis_plans'), [
    {"name": "crisis_plan__total", "kind": "total", "value": "1", "rows": "true", "windows": [4, 24]},
    {"name": "crisis_plan__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
]) }}
