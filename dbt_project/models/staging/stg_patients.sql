{{ config(materialized='table', post_hook='{{ analyze_keys() }}') }}

with patients as (
    select * from {{ source('raw', 'patients') }}
),

across_records as (
    select
        keys.patient_key,
        keys.survivor_id as patient_id,
        min(patients.registered_at) as registered_at,
        min(patients.died_at) as died_at,
        coalesce(bool_or(patients.opted_out), false) as opted_out
    from patients
    inner join {{ ref('stg_patient_keys') }} as keys on patients.patient_id = keys.patient_id
    group by 1, 2
)

select
    across_records.*,
    patients.birth_date,
    patients.sex,
    patients.ethnicity,
    patients.marital_status
from across_records
inner join patients on across_records.patient_id = patients.patient_id
