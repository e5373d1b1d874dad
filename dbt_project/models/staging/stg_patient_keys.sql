{{ config(materialized='table', post_hook='{{ analyze_keys() }}') }}

with recursive patients as (
    select * from {{ source('raw', 'patients') }}
),

survivors as (
    select
        patient_id,
        patient_id as survivor_id
    from patients
    where merged_into is null
    union all
    select
        patients.patient_id,
        survivors.survivor_id
    from patients
    inner join survivors on patients.merged_into = survivors.patient_id
)

select
    patient_id,
    survivor_id,
    (dense_rank() over (order by survivor_id))::integer as patient_key
from survivors
