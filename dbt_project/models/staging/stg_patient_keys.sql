{{ config(materialized='table', post_hook='{{ analyze_keys() }}') }}

-- A withdrawn record stays in the weeks before its withdrawal.
with withdrawn as (
    select distinct on (patients.patient_id)
        patients.patient_id,
        patients.merged_into
    from {{ source('versions', 'patients') }} as patients
    where not exists (
        select from {{ source('raw', 'patients') }} as stored
        where stored.patient_id = patients.patient_id
    )
    order by patients.patient_id asc, patients.known_until desc
),

records as (
    select * from {{ source('ops', 'survivors') }}
    union all
    select
        withdrawn.patient_id,
        coalesce(survivors.survivor_id, withdrawn.patient_id) as survivor_id
    from withdrawn
    left join {{ source('ops', 'survivors') }} as survivors on withdrawn.merged_into = survivors.patient_id
)

select
    patient_id,
    survivor_id,
    (dense_rank() over (order by survivor_id))::integer as patient_key
from records
