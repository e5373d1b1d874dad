-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('first_records'), {
    "seen__facts": "true"
}) }}
