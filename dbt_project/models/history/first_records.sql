{% set sources = [
    'crisis_events', 'admissions', 'contacts', 'referrals', 'risk', 'wellbeing', 'diagnoses', 'legal', 'crisis_plans',
    'notes'
] %}

with records as (
    select
        patient_key,
        {{ packed_date(day_number('registered_at'), week_after('registered_at')) }} as packed_date
    from {{ ref('stg_patients') }}
    {% for name in sources %}
        union all
        select
            patient_key,
            unnest(earliest) as packed_date
        from {{ ref('history_' ~ name) }}
    {% endfor %}
),

with_earlier as (
    select
        patient_key,
        {{ event_day_of('packed_date') }} as event_day,
        {{ known_week_of('packed_date') }}::integer as known_week,
        min({{ known_week_of('packed_date') }}) over earlier as earlier_known_week
    from records
    where packed_date is not null
    window earlier as (partition by patient_key order by packed_date rows between unbounded preceding and 1 preceding)
)

select
    patient_key,
    event_day,
    event_day / 7 + 1 as event_week,
    known_week
from with_earlier
where earlier_known_week is null or known_week < earlier_known_week
