-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_wellbeing_assessments'), {
    "wellbeing_assessment__facts": "true"
}, values={
    "wellbeing_emotional__values": [
        "true",
        "(emotional)::real"
    ],
    "wellbeing_personal__values": [
        "true",
        "(personal)::real"
    ],
    "wellbeing_social__values": [
        "true",
        "(social)::real"
    ],
    "wellbeing_severe_disturbance__values": [
        "true",
        "(severe_disturbance)::real"
    ]
}) }}
