-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('last_episodes'), {}, latest={
    "last_episode_days__updates": [
        "true",
        {
            "last_episode_days__values": "(days)::integer",
            "last_episode_weeks__values": "(weeks)::integer",
            "last_episode_events__values": "(events)::integer",
            "last_episode_bed_days__values": "(bed_days)::integer",
            "last_episode_admissions__values": "(admissions)::integer",
            "last_episode_home_treatment_events__values": "(home_treatment_events)::integer",
            "last_episode_police_events__values": "(police_events)::integer",
            "last_episode_liaison_events__values": "(liaison_events)::integer",
            "last_episode_out_of_area_events__values": "(out_of_area_events)::integer",
            "last_episode_longest_stay__values": "(longest_stay)::integer",
            "last_episode_severity__values": "(severity)::integer",
            "last_episode_observation_level__values": "(observation_level)::integer",
            "last_episode_stable_weeks_before__values": "(stable_weeks_before)::integer"
        }
    ]
}) }}
