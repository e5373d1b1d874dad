-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('episode_onsets'), {
    "crisis_episode__facts": "change = 1 and (stable_weeks = 1)",
    "crisis_episode__ends": "change = -1 and (stable_weeks = 1)",
    "separate_episode__facts": "change = 1 and (stable_weeks = 2)",
    "separate_episode__ends": "change = -1 and (stable_weeks = 2)"
}) }}
