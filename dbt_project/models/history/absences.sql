with departures as materialized (
    select
        patients.patient_key,
        versions.number,
        {{ day_number('versions.left_at') }} as left_day,
        {{ weeks_between(
            'greatest(patients.edit_weeks[versions.number - 1], ' ~ week_after('versions.left_at') ~ ')',
            'patients.edit_weeks[versions.number]'
        ) }} as weeks
    from {{ to_build(ref('stg_patients')) }} as patients
    cross join unnest(patients.left_at_versions) with ordinality as versions (left_at, number)
    where patients.left_at_versions != '{null}' and versions.left_at is not null
),

records as (
    select
        patient_key,
        event_day,
        {{ weeks_between() }} as weeks
    from ({{ every_record('patient_key in (select departures.patient_key from departures)') }}) as records
    where exists (select from departures)
),

absences as (
    select
        departures.patient_key,
        int4multirange(departures.weeks) - coalesce(range_agg(records.weeks), '{}') as weeks
    from departures
    left join records on departures.patient_key = records.patient_key and departures.left_day < records.event_day
    group by departures.patient_key, departures.number, departures.weeks
)

select
    patient_key,
    range_agg(weeks) as is_away
from absences
group by patient_key
