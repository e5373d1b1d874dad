{% set totals = [
    'bed_days', 'events', 'severity', 'home_treatment_events', 'police_events', 'liaison_events', 'out_of_area_events'
] %}

with event_weeks as (
    select
        patient_key,
        event_week,
        known_week,
        until_week,
        {{ days_as_bits('event_day') }} as day_bits,
        max(event_day) as event_day,
        0 as bed_days,
        count(*)::integer as events,
        max(severity) as severity,
        count(*) filter (where kind = 'home_treatment')::integer as home_treatment_events,
        count(*) filter (where kind in ('street_triage', 'place_of_safety'))::integer as police_events,
        count(*) filter (where kind = 'liaison')::integer as liaison_events,
        count(*) filter (where kind = 'out_of_area')::integer as out_of_area_events
    from {{ to_build(ref('stg_crisis_events')) }} as changed
    where is_crisis and not isempty({{ weeks_between() }})
    group by 1, 2, 3, 4
),

ward_weeks as (
    select
        patient_key,
        event_week,
        known_week,
        until_week,
        day_bits,
        event_day,
        days as bed_days,
        0 as events,
        null::integer as severity,
        0 as home_treatment_events,
        0 as police_events,
        0 as liaison_events,
        0 as out_of_area_events
    from {{ to_build(ref('bed_weeks')) }} as changed
    where ward = 'any'
),

weeks as (
    select * from event_weeks
    union all
    select * from ward_weeks
)

select * from ({{ with_distinct_days('weeks', 'patient_key', totals) }}) as crisis_weeks
