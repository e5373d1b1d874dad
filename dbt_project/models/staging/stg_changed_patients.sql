{{ config(materialized='incremental', incremental_strategy='replace_all', post_hook='{{ analyze_keys() }}') }}

with keys as (
    select * from {{ ref('stg_patient_keys') }}
)

select
    keys.patient_key,
    changed.table_name
from {{ source('ops', 'changed_patients') }} as changed
inner join keys on changed.patient_id = keys.patient_id
{% if is_incremental() %}
    union
    select
        patient_key,
        'patients' as table_name
    from keys
    where is_new
    union
    -- The cohort is built later, so it still has the keys that have gone.
    select
        cohort.patient_key,
        'patients' as table_name
    from derived.cohort
    where not exists (select from keys where keys.patient_key = cohort.patient_key)
{% endif %}
