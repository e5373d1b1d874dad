with diagnoses as (
    select
        *,
        coalesce(system, 'icd10') as code_system
    from {{ source('raw', 'diagnoses') }}
),

codes as (
    select distinct
        code_system,
        code
    from diagnoses
),

grouped_codes as materialized (
    select distinct on (codes.code_system, codes.code)
        codes.code_system,
        codes.code,
        ranges.diagnosis_group
    from codes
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
from diagnoses
inner join {{ ref('stg_patient_keys') }} as keys on diagnoses.patient_id = keys.patient_id
inner join grouped_codes on diagnoses.code_system = grouped_codes.code_system and diagnoses.code = grouped_codes.code
