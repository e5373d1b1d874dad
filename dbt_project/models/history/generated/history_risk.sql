-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_risk_assessments'), {
    "risk_assessment__facts": "true",
    "found_risk_suicide__facts": "suicide",
    "found_risk_self_harm__facts": "self_harm",
    "found_risk_self_neglect__facts": "self_neglect",
    "found_risk_substance_misuse__facts": "substance_misuse",
    "found_risk_violence__facts": "violence",
    "found_risk_forensic__facts": "forensic",
    "found_risk_to_children__facts": "to_children",
    "found_risk_absconding__facts": "absconding",
    "found_risk_physical_health__facts": "physical_health",
    "found_risk_accident__facts": "accident",
    "found_risk_from_others__facts": "from_others"
}, latest={
    "risk_suicide__updates": [
        "true",
        {
            "risk_suicide__values": "(suicide::integer)::integer",
            "risk_self_harm__values": "(self_harm::integer)::integer",
            "risk_self_neglect__values": "(self_neglect::integer)::integer",
            "risk_substance_misuse__values": "(substance_misuse::integer)::integer",
            "risk_violence__values": "(violence::integer)::integer",
            "risk_forensic__values": "(forensic::integer)::integer",
            "risk_to_children__values": "(to_children::integer)::integer",
            "risk_absconding__values": "(absconding::integer)::integer",
            "risk_physical_health__values": "(physical_health::integer)::integer",
            "risk_accident__values": "(accident::integer)::integer",
            "risk_from_others__values": "(from_others::integer)::integer",
            "risks_found__values": "(num_nonnulls(nullif(suicide, false), nullif(self_harm, false), nullif(self_neglect, false), nullif(substance_misuse, false), nullif(violence, false), nullif(forensic, false), nullif(to_children, false), nullif(absconding, false), nullif(physical_health, false), nullif(accident, false), nullif(from_others, false)))::integer"
        }
    ]
}) }}
