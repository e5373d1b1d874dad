{{ config(persist_docs={'relation': true, 'columns': true}, pre_hook='{{ create_pending_functions() }}') }}

-- Postgres does not merge a subquery that calls random() into the query around it, yet still pushes filters into it.
-- So each history is unpacked once a patient, and each bound is worked out once a row, for the rows asked for.
-- These cannot be CTEs: one that calls random() is computed whole, for every week.
select
    patient_id,
    week,
    crisis_within_28d,
    {{ declared_features() }}
    patient_key,
    row_hash,
    opted_out,
    died_within_28d,
    in_relapse_cohort
from (
    select
        patients.patient_id,
        patients.patient_key,
        patients.opted_out,
        {% for name in ['birth_date', 'sex', 'ethnicity', 'marital_status'] %}
            patients.{{ name }}_versions[weeks.patient_version] as {{ name }},
        {% endfor %}
        {{ declared_operators() }}
        weeks.*
    from (
        select
            *,
            random() as fence
        from {{ ref('cohort') }} as cohort
        {{ declared_histories() }}
    ) as patients
    cross join
        lateral (
            select
                {{ week_and_label() }},
                width_bucket(numbers.week_number, patients.edit_weeks) + 1 as patient_version,
                (numbers.week_number::bigint << 20) + 1048575 as this_week,
                {{ declared_bounds() }}
                random() as fence
            from {{ each_scored_week() }}
        ) as weeks
) as counted
