-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('episode_onsets'), [
    {"name": "crisis_episode__total", "kind": "total", "value": "change", "rows": "stable_weeks = 1", "windows": [8, 12, 24, 53, 104]},
    {"name": "separate_episode__total", "kind": "total", "value": "change", "rows": "stable_weeks = 2", "windows": [24, 53]},
]) }}
