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
    left join keys on cohort.patient_key = keys.patient_key
    where keys.patient_key is null
{% endif %}
