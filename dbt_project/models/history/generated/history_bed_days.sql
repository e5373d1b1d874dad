-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('bed_weeks'), [
    {"name": "bed_day__total", "kind": "total", "value": "days", "rows": "ward = 'any'", "windows": [4, 8, 12, 16, 20, 24, 53]},
    {"name": "bed_day_acute__total", "kind": "total", "value": "days", "rows": "ward = 'acute'", "windows": [24]},
    {"name": "bed_day_picu__total", "kind": "total", "value": "days", "rows": "ward = 'picu'", "windows": [24]},
    {"name": "bed_day_high_dependency__total", "kind": "total", "value": "days", "rows": "ward = 'high_dependency'", "windows": [24]},
    {"name": "bed_day_secure__total", "kind": "total", "value": "days", "rows": "ward = 'secure'", "windows": [24]},
]) }}
