-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_wellbeing_assessments'), [
    {"name": "wellbeing_assessment__total", "kind": "total", "value": "1", "rows": "true", "windows": [4, 24]},
    {"name": "wellbeing_assessment__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "wellbeing_emotional__latest", "kind": "latest", "value": "emotional", "rows": "true", "windows": []},
    {"name": "wellbeing_emotional__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "wellbeing_personal__latest", "kind": "latest", "value": "personal", "rows": "true", "windows": []},
    {"name": "wellbeing_personal__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "wellbeing_social__latest", "kind": "latest", "value": "social", "rows": "true", "windows": []},
    {"name": "wellbeing_social__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "wellbeing_severe_disturbance__latest", "kind": "latest", "value": "severe_disturbance", "rows": "true", "windows": []},
    {"name": "wellbeing_severe_disturbance__last_day", "kind": "last", "value": "own_day", "rows": "true", "windows": []},
    {"name": "wellbeing_worst_emotional__highest", "kind": "highest", "value": "emotional", "rows": "true", "windows": []},
    {"name": "wellbeing_worst_personal__highest", "kind": "highest", "value": "personal", "rows": "true", "windows": []},
    {"name": "wellbeing_worst_social__highest", "kind": "highest", "value": "social", "rows": "true", "windows": []},
    {"name": "wellbeing_worst_severe_disturbance__highest", "kind": "highest", "value": "severe_disturbance", "rows": "true", "windows": []},
]) }}
