{% set sources = [
    'crisis_events', 'admissions', 'contacts', 'referrals', 'risk', 'wellbeing', 'diagnoses', 'legal', 'crisis_plans',
    'notes'
] %}

with records as (
    select * from {{ to_build(ref('stg_registrations')) }} as changed
    {% for name in sources %}
        union all
        select
            history.patient_key,
            {{ event_day_of('facts.packed') }} as event_day,
            null as event_week,
            {{ known_week_of('facts.packed') }}::integer as known_week,
            null as until_week
        from {{ to_build(ref('history_' ~ name)) }} as history
        cross join unnest(history.earliest) as facts (packed)
        where facts.packed is not null
        union all
        select
            history.patient_key,
            {{ superseded_weeks('facts.packed') }}
        from {{ to_build(ref('history_' ~ name)) }} as history
        cross join unnest(history.superseded) as facts (packed)
        where {{ superseded_signal('facts.packed') }} = 0
    {% endfor %}
),

with_earlier as (
    select
        *,
        min(known_week) filter (where until_week is null) over earlier as earlier_known_week
    from records
    window earlier as (
        partition by patient_key order by event_day, known_week rows between unbounded preceding and 1 preceding
    )
)

select
    patient_key,
    event_day,
    event_day / 7 + 1 as event_week,
    known_week,
    until_week
from with_earlier
where earlier_known_week is null or known_week < earlier_known_week
