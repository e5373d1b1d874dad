-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('worst_wellbeing'), {
    "wellbeing_worst_emotional__facts": "true"
}, values={
    "wellbeing_worst_emotional__values": [
        "true",
        "(emotional)::real"
    ],
    "wellbeing_worst_personal__values": [
        "true",
        "(personal)::real"
    ],
    "wellbeing_worst_social__values": [
        "true",
        "(social)::real"
    ],
    "wellbeing_worst_severe_disturbance__values": [
        "true",
        "(severe_disturbance)::real"
    ]
}) }}
