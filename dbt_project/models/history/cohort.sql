{{ config(incremental_strategy='replace_all', indexes=[{'columns': ['patient_key'], 'unique': true}]) }}

with crisis_weeks as (
    select * from {{ ref('crisis_weeks') }}
),

stays as (
    select * from {{ ref('stg_stays') }}
),

-- `seen` holds the Mondays on which the last 7 days were known to hold a crisis. `happened` uses hindsight.
crises as (
    select
        patient_key,
        {{ weeks_between() }} as known,
        case when event_week = known_week then int4range(event_week, event_week + 1) end as seen,
        case when until_week is null then int4range(event_week, event_week + 1) end as happened
    from crisis_weeks
    union all
    select
        patient_key,
        {{ weeks_between() }} as known,
        {{ weeks_between(until='least(end_known_week, until_week)') }} as seen,
        case when until_week is null then int4range(event_week, end_day / 7 + 2) end as happened
    from stays
),

by_patient as (
    select
        patient_key,
        range_agg(known) as has_had_crisis,
        range_agg(seen) as in_crisis,
        range_agg(happened) as episodes
    from crises
    group by 1
),

-- 91 days are 13 weeks: from a Monday, the Monday 13 weeks on, and from any other day the one after that.
first_seen as (
    select
        patient_key,
        range_agg({{ weeks_between('greatest(known_week, (event_day + 6) / 7 + 13)') }}) as is_established
    from {{ ref('first_records') }}
    group by 1
),

patients as (
    select
        patients.*,
        {{ week_after('patients.died_at') }} as died_week,
        coalesce(first_seen.is_established, '{}') as is_established,
        coalesce(by_patient.has_had_crisis, '{}') as has_had_crisis,
        lower(by_patient.has_had_crisis) as first_crisis_week,
        coalesce(by_patient.in_crisis, '{}') as in_crisis,
        array(
            select lower(episodes.weeks) - 1 from unnest(by_patient.episodes) as episodes (weeks)
        ) as onset_weeks
    from {{ ref('stg_patients') }} as patients
    left join first_seen on patients.patient_key = first_seen.patient_key
    left join by_patient on patients.patient_key = by_patient.patient_key
)

select
    patients.*,
    cutoff.last_week,
    patients.has_had_crisis * patients.is_established
    * int4multirange(int4range(null, least(patients.died_week, cutoff.last_week + 1)))
    - patients.in_crisis as scored
from patients
cross join {{ ref('stg_cutoff') }} as cutoff
order by 1
