{% set sources = [
    'crisis_events', 'admissions', 'contacts', 'referrals', 'risk', 'wellbeing', 'diagnoses', 'legal', 'crisis_plans',
    'notes'
] %}

with records as (
    select
        patient_key,
        {{ stamp(day_number('registered_at'), week_after('registered_at')) }} as stamp
    from {{ ref('stg_patients') }}
    {% for name in sources %}
        union all
        select
            patient_key,
            unnest(earliest) as stamp
        from {{ ref('history_' ~ name) }}
    {% endfor %}
),

with_earlier as (
    select
        patient_key,
        {{ own_day_of('stamp') }} as own_day,
        {{ known_week_of('stamp') }}::integer as known_week,
        min({{ known_week_of('stamp') }}) over earlier as earlier_known_week
    from records
    where stamp is not null
    window earlier as (partition by patient_key order by stamp rows between unbounded preceding and 1 preceding)
)

select
    patient_key,
    own_day,
    own_day / 7 + 1 as own_week,
    known_week
from with_earlier
where earlier_known_week is null or known_week < earlier_known_week
