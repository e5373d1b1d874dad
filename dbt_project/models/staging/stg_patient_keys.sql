{{ config(materialized='table', post_hook='{{ analyze_keys() }}') }}

select
    patient_id,
    survivor_id,
    (dense_rank() over (order by survivor_id))::integer as patient_key
from {{ source('ops', 'survivors') }}
