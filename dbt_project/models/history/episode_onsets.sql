-- A late crisis can join two episodes, so an onset is not for ever. A crisis week is an onset from when it is known
-- until the stable week before it (or either of the two) is known to hold a crisis after all.
with weeks as (
    select
        patient_key,
        event_week,
        min(known_week) as known_week
    from {{ ref('crisis_weeks') }}
    group by 1, 2
),

joined_up as (
    select
        *,
        min(known_week) over (by_week range between 1 preceding and 1 preceding) as joined_after_one,
        min(known_week) over (by_week range between 2 preceding and 1 preceding) as joined_after_two
    from weeks
    window by_week as (partition by patient_key order by event_week)
),

onsets as (
    select
        joined_up.patient_key,
        joined_up.event_week,
        joined_up.known_week,
        rules.stable_weeks,
        rules.joined_week
    from joined_up
    cross join
        lateral (
            values (1, joined_up.joined_after_one), (2, joined_up.joined_after_two)
        ) as rules (stable_weeks, joined_week)
    where rules.joined_week is null or joined_up.known_week < rules.joined_week
)

select
    onsets.patient_key,
    onsets.event_week * 7 - 1 as event_day,
    onsets.event_week,
    changes.known_week,
    changes.change,
    onsets.stable_weeks,
    onsets.joined_week
from onsets
cross join lateral (values (onsets.known_week, 1), (onsets.joined_week, -1)) as changes (known_week, change)
where changes.known_week is not null
