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
    select
        codes.code_system,
        codes.code,
        array_agg(ranges.diagnosis_group) as diagnosis_groups
    from codes
    inner join {{ ref('diagnosis_groups') }} as ranges on {{ holds_code('ranges', 'codes') }}
    group by 1, 2
)

select
    keys.patient_key,
    {{ dated('moments.own_at', 'moments.entered_at') }},
    moments.change,
    grouped_codes.diagnosis_groups
from diagnoses
inner join {{ ref('stg_patient_keys') }} as keys on diagnoses.patient_id = keys.patient_id
left join grouped_codes on diagnoses.code_system = grouped_codes.code_system and diagnoses.code = grouped_codes.code
{{ start_and_end('diagnosed_at', 'ended_at') }}
