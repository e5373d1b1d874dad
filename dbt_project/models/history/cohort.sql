{{ config(indexes=[{'columns': ['patient_key'], 'unique': true}]) }}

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
        known_week,
        case when event_week = known_week then int4range(event_week, event_week + 1) end as seen,
        int4range(event_week, event_week + 1) as happened
    from crisis_weeks
    union all
    select
        patient_key,
        known_week,
        int4range(known_week, end_known_week) as seen,
        int4range(event_week, end_day / 7 + 2) as happened
    from stays
),

by_patient as (
    select
        patient_key,
        min(known_week) as first_crisis_week,
        range_agg(seen) as in_crisis,
        range_agg(happened) as episodes
    from crises
    group by 1
),

-- 91 days are 13 weeks: from a Monday, the Monday 13 weeks on, and from any other day the one after that.
first_seen as (
    select
        patient_key,
        min(greatest(known_week, (event_day + 6) / 7 + 13)) as established_week
    from {{ ref('first_records') }}
    group by 1
),

patients as (
    select
        patients.*,
        {{ week_after('patients.died_at') }} as died_week,
        first_seen.established_week,
        by_patient.first_crisis_week,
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
    case
        when patients.first_crisis_week is null then '{}'
        else
            int4multirange(int4range(greatest(patients.first_crisis_week, patients.established_week), null))
            * int4multirange(int4range(null, least(patients.died_week, cutoff.last_week + 1)))
            - patients.in_crisis
    end as scored
from patients
cross join {{ ref('stg_cutoff') }} as cutoff
order by 1
