-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_notes'), {
    "note__facts": "true"
}) }}
