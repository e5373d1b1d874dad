-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_crisis_events'), {
    "crisis_event__facts": "true",
    "crisis_triage__facts": "kind = 'triage'",
    "crisis_home_treatment__facts": "kind = 'home_treatment'",
    "crisis_bed_management__facts": "kind = 'bed_management'",
    "crisis_inpatient__facts": "kind = 'inpatient'",
    "crisis_out_of_area__facts": "kind = 'out_of_area'",
    "crisis_street_triage__facts": "kind = 'street_triage'",
    "crisis_decision_unit__facts": "kind = 'decision_unit'",
    "crisis_place_of_safety__facts": "kind = 'place_of_safety'",
    "crisis_liaison__facts": "kind = 'liaison'",
    "crisis_other__facts": "kind = 'other'",
    "crisis_severity_1__facts": "severity = 1",
    "crisis_severity_2__facts": "severity = 2",
    "crisis_severity_3__facts": "severity = 3",
    "crisis_weekend__facts": "event_day % 7 >= 5"
}) }}
