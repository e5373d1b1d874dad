with grouped_codes as materialized (
    select distinct on (codes.code_system, codes.code)
        codes.code_system,
        codes.code,
        ranges.diagnosis_group
    from {{ ref('stg_diagnosis_codes') }} as codes
    inner join {{ ref('note_groups') }} as ranges on {{ holds_code('ranges', 'codes') }}
    order by
        codes.code_system asc,
        codes.code asc,
        length(ranges.first_code) desc,
        ranges.diagnosis_group = 'other' asc,
        ranges.diagnosis_group asc
)

select
    keys.patient_key,
    grouped_codes.diagnosis_group,
    diagnoses.code,
    diagnoses.diagnosed_at::date as first_day,
    coalesce(diagnoses.ended_at::date, 'infinity') as last_day
from {{ source('raw', 'diagnoses') }} as diagnoses
inner join {{ ref('stg_patient_keys') }} as keys on diagnoses.patient_id = keys.patient_id
inner join grouped_codes
    on coalesce(diagnoses.system, 'icd10') = grouped_codes.code_system and diagnoses.code = grouped_codes.code
