-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('last_episodes'), [
    {"name": "last_episode_days__latest", "kind": "latest", "value": "days", "rows": "true", "windows": []},
    {"name": "last_episode_weeks__latest", "kind": "latest", "value": "weeks", "rows": "true", "windows": []},
    {"name": "last_episode_events__latest", "kind": "latest", "value": "events", "rows": "true", "windows": []},
    {"name": "last_episode_bed_days__latest", "kind": "latest", "value": "bed_days", "rows": "true", "windows": []},
    {"name": "last_episode_admissions__latest", "kind": "latest", "value": "admissions", "rows": "true", "windows": []},
    {"name": "last_episode_home_treatment_events__latest", "kind": "latest", "value": "home_treatment_events", "rows": "true", "windows": []},
    {"name": "last_episode_police_events__latest", "kind": "latest", "value": "police_events", "rows": "true", "windows": []},
    {"name": "last_episode_liaison_events__latest", "kind": "latest", "value": "liaison_events", "rows": "true", "windows": []},
    {"name": "last_episode_out_of_area_events__latest", "kind": "latest", "value": "out_of_area_events", "rows": "true", "windows": []},
    {"name": "last_episode_longest_stay__latest", "kind": "latest", "value": "longest_stay", "rows": "true", "windows": []},
    {"name": "last_episode_severity__latest", "kind": "latest", "value": "severity", "rows": "true", "windows": []},
    {"name": "last_episode_observation_level__latest", "kind": "latest", "value": "observation_level", "rows": "true", "windows": []},
    {"name": "last_episode_stable_weeks_before__latest", "kind": "latest", "value": "stable_weeks_before", "rows": "true", "windows": []},
]) }}
