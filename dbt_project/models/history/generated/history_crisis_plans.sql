-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_crisis_plans'), {
    "crisis_plan__facts": "true"
}) }}
