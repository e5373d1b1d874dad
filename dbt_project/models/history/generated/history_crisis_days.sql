-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('crisis_weeks'), {
    "crisis__facts": "true"
}, repeat='days') }}
