-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('last_episodes'), {
    "last_episode_days__facts": "true"
}, values={
    "last_episode_days__values": [
        "true",
        "(days)::integer"
    ],
    "last_episode_weeks__values": [
        "true",
        "(weeks)::integer"
    ],
    "last_episode_events__values": [
        "true",
        "(events)::integer"
    ],
    "last_episode_bed_days__values": [
        "true",
        "(bed_days)::integer"
    ],
    "last_episode_admissions__values": [
        "true",
        "(admissions)::integer"
    ],
    "last_episode_home_treatment_events__values": [
        "true",
        "(home_treatment_events)::integer"
    ],
    "last_episode_police_events__values": [
        "true",
        "(police_events)::integer"
    ],
    "last_episode_liaison_events__values": [
        "true",
        "(liaison_events)::integer"
    ],
    "last_episode_out_of_area_events__values": [
        "true",
        "(out_of_area_events)::integer"
    ],
    "last_episode_longest_stay__values": [
        "true",
        "(longest_stay)::integer"
    ],
    "last_episode_severity__values": [
        "true",
        "(severity)::integer"
    ],
    "last_episode_observation_level__values": [
        "true",
        "(observation_level)::integer"
    ],
    "last_episode_stable_weeks_before__values": [
        "true",
        "(stable_weeks_before)::integer"
    ]
}) }}
