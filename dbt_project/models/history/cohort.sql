{{ config(
    incremental_strategy='replace_all',
    indexes=[{'columns': ['patient_key'], 'unique': true}],
    pre_hook='{{ create_label_function() }}'
) }}

-- 91 days are 13 weeks: from a Monday, the Monday 13 weeks on, and from any other day the one after that.
with first_seen as (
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
        {{ week_after('patients.left_at') }} as left_week,
        coalesce(absences.is_away, '{}') as is_away,
        coalesce(activity.is_active, '{}') as is_active,
        coalesce(first_seen.is_established, '{}') as is_established,
        coalesce(by_patient.has_had_crisis, '{}') as has_had_crisis,
        lower(by_patient.has_had_crisis) as first_crisis_week,
        coalesce(by_patient.in_crisis, '{}') as in_crisis,
        array(
            select lower(episodes.weeks) - 1 from unnest(by_patient.episodes) as episodes (weeks)
        ) as onset_weeks
    from {{ ref('stg_patients') }} as patients
    left join {{ ref('absences') }} as absences on patients.patient_key = absences.patient_key
    left join {{ ref('activity') }} as activity on patients.patient_key = activity.patient_key
    left join first_seen on patients.patient_key = first_seen.patient_key
    left join {{ ref('crisis_spans') }} as by_patient on patients.patient_key = by_patient.patient_key
)

select
    patients.*,
    cutoff.last_week,
    (patients.has_had_crisis + patients.is_active) * present.weeks as scored,
    patients.has_had_crisis * patients.is_established * present.weeks as scored_for_relapse
from patients
cross join {{ ref('stg_cutoff') }} as cutoff
cross join lateral (values (least(patients.died_week, cutoff.last_week + 1))) as alive (until_week)
cross join
    lateral (
        values (int4multirange(int4range(null, alive.until_week)) - patients.in_crisis - patients.is_away)
    ) as present (weeks)
order by 1
