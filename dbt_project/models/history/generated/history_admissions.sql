-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_admissions'), {
    "admission__facts": "change = 1 and (true)",
    "ward_discharge__facts": "change = -1 and (not is_planned)",
    "planned_stay__facts": "change = 1 and (is_planned)",
    "planned_stay__ends": "change = -1 and (is_planned)",
    "admission_acute__facts": "change = 1 and (ward = 'acute')",
    "admission_picu__facts": "change = 1 and (ward = 'picu')",
    "admission_high_dependency__facts": "change = 1 and (ward = 'high_dependency')",
    "admission_rehab__facts": "change = 1 and (ward = 'rehab')",
    "admission_secure__facts": "change = 1 and (ward = 'secure')",
    "admission_continuing_care__facts": "change = 1 and (ward = 'continuing_care')",
    "admission_other__facts": "change = 1 and (ward = 'other')",
    "observation_level_1__facts": "change = 1 and (observation_level = 1)",
    "observation_level_2__facts": "change = 1 and (observation_level = 2)",
    "observation_level_3__facts": "change = 1 and (observation_level = 3)",
    "observation_level_4__facts": "change = 1 and (observation_level = 4)"
}) }}
