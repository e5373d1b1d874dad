with grouped_codes as materialized (
    select distinct on (codes.code_system, codes.cell, codes.written_code)
        codes.code_system,
        codes.cell,
        codes.written_code,
        ranges.diagnosis_group
    from {{ ref('stg_diagnosis_codes') }} as codes
    inner join {{ ref('note_groups') }} as ranges on {{ holds_code('ranges', 'codes') }}
    order by
        codes.code_system asc,
        codes.cell asc,
        codes.written_code asc,
        length(ranges.first_code) desc,
        ranges.diagnosis_group = 'other' asc,
        ranges.diagnosis_group asc
)

select
    keys.patient_key,
    grouped_codes.diagnosis_group,
    grouped_codes.written_code as code,
    diagnoses.diagnosed_at::date as first_day,
    coalesce(diagnoses.ended_at::date, 'infinity') as last_day
from {{ source('raw', 'diagnoses') }} as diagnoses
inner join {{ ref('stg_patient_keys') }} as keys on diagnoses.patient_id = keys.patient_id
inner join grouped_codes
    on coalesce(diagnoses.system, 'icd10') = grouped_codes.code_system and diagnoses.code = grouped_codes.cell
