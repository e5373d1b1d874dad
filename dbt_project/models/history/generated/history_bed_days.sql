-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('bed_weeks'), {
    "bed_day__facts": "ward = 'any'",
    "bed_day_acute__facts": "ward = 'acute'",
    "bed_day_picu__facts": "ward = 'picu'",
    "bed_day_high_dependency__facts": "ward = 'high_dependency'",
    "bed_day_secure__facts": "ward = 'secure'"
}, repeat='days') }}
