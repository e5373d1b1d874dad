-- A late or withdrawn crisis can join or part two episodes, so an onset is not for ever. A crisis week is an onset
-- while it is known, and the week before it (or either of the two) is not known to hold a crisis.
with weeks as (
    select
        patient_key,
        event_week,
        range_agg({{ weeks_between() }}) as known
    from {{ to_build(ref('crisis_weeks')) }} as changed
    group by 1, 2
),

with_earlier as (
    select
        *,
        coalesce(range_agg(known) over (by_week range between 1 preceding and 1 preceding), '{}') as one_before,
        coalesce(range_agg(known) over (by_week range between 2 preceding and 1 preceding), '{}') as two_before
    from weeks
    window by_week as (partition by patient_key order by event_week)
),

onsets as (
    select
        with_earlier.patient_key,
        with_earlier.event_week,
        rules.stable_weeks,
        unnest(with_earlier.known - rules.joined) as weeks
    from with_earlier
    cross join
        lateral (values (1, with_earlier.one_before), (2, with_earlier.two_before)) as rules (stable_weeks, joined)
)

select
    onsets.patient_key,
    onsets.event_week * 7 - 1 as event_day,
    onsets.event_week,
    changes.known_week,
    null::integer as until_week,
    changes.change,
    onsets.stable_weeks,
    upper(onsets.weeks) as undone_week
from onsets
cross join lateral (values (lower(onsets.weeks), 1), (upper(onsets.weeks), -1)) as changes (known_week, change)
where changes.known_week is not null
