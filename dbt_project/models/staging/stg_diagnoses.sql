with grouped_codes as materialized (
    select
        codes.code_system,
        codes.cell,
        array_agg(ranges.diagnosis_group) as diagnosis_groups
    from {{ ref('stg_diagnosis_codes') }} as codes
    inner join {{ ref('diagnosis_groups') }} as ranges on {{ holds_code('ranges', 'codes') }}
    group by 1, 2
)

select
    keys.patient_key,
    {{ dated('moments.event_at', 'moments.since') }},
    moments.change,
    grouped_codes.diagnosis_groups
from {{ versions_of('diagnoses') }}
left join grouped_codes
    on coalesce(diagnoses.system, 'icd10') = grouped_codes.code_system and diagnoses.code = grouped_codes.cell
{{ start_and_end('diagnosed_at', 'ended_at') }}
