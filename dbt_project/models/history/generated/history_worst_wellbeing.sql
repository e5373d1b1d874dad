-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('worst_wellbeing'), {}, latest={
    "wellbeing_worst_emotional__updates": [
        "true",
        {
            "wellbeing_worst_emotional__values": "(emotional)::real",
            "wellbeing_worst_personal__values": "(personal)::real",
            "wellbeing_worst_social__values": "(social)::real",
            "wellbeing_worst_severe_disturbance__values": "(severe_disturbance)::real"
        }
    ]
}) }}
