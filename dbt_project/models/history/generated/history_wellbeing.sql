-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_wellbeing_assessments'), {
    "wellbeing_assessment__facts": "true"
}, latest={
    "wellbeing_emotional__updates": [
        "true",
        {
            "wellbeing_emotional__values": "(emotional)::real",
            "wellbeing_personal__values": "(personal)::real",
            "wellbeing_social__values": "(social)::real",
            "wellbeing_severe_disturbance__values": "(severe_disturbance)::real"
        }
    ]
}) }}
