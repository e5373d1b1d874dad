{% set tables = [
    ('crisis_events', 'occurred_at'), ('admissions', 'admitted_at'), ('contacts', 'occurred_at'),
    ('referrals', 'referred_at'), ('risk_assessments', 'assessed_at'), ('wellbeing_assessments', 'assessed_at'),
    ('diagnoses', 'diagnosed_at'), ('legal_statuses', 'started_at'), ('crisis_plans', 'updated_at'),
    ('notes', 'written_at')
] %}

with patients as (
    select
        keys.patient_id,
        keys.patient_key,
        patients.registered_at
    from {{ ref('stg_patient_keys') }} as keys
    inner join {{ ref('stg_patients') }} as patients on keys.patient_key = patients.patient_key
),

records as (
    select
        patient_key,
        registered_at as own_at,
        registered_at as recorded_at
    from patients
    where registered_at is not null
    {% for table, own_at in tables %}
        union all
        select
            patients.patient_key,
            dated.{{ own_at }} as own_at,
            dated.recorded_at
        from {{ source('raw', table) }} as dated
        inner join patients on dated.patient_id = patients.patient_id
        where patients.registered_at is null or dated.{{ own_at }} < patients.registered_at
    {% endfor %}
),

weeks as (
    select
        patient_key,
        {{ week_after('greatest(own_at, recorded_at)') }} as known_week,
        {{ day_number('min(own_at)') }} as own_day
    from records
    group by 1, 2
),

with_earlier as (
    select
        *,
        min(own_day) over (partition by patient_key order by known_week) as first_day
    from weeks
)

select
    patient_key,
    known_week,
    own_day
from with_earlier
where own_day = first_day
