with records as (
    select * from {{ to_build(ref('stg_registrations')) }} as changed
    union all
    {{ every_record() }}
),

recent as (
    select distinct
        patient_key,
        known_week,
        least(until_week, event_week + 52) as until_week
    from records
),

reasons as (
    select * from recent
    union all
    select
        patient_key,
        known_week,
        least(end_known_week, until_week) as until_week
    from {{ to_build(ref('stg_referral_spans')) }} as changed
)

select
    patient_key,
    range_agg({{ weeks_between() }}) as is_active
from reasons
group by patient_key
