-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('crisis_weeks'), [
    {"name": "crisis__total", "kind": "total", "value": "days", "rows": "true", "windows": [4, 8, 12, 24, 53]},
    {"name": "crisis__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "crisis__first_day", "kind": "first", "value": "own_day", "rows": "true", "windows": []},
]) }}
