{{ config(materialized='ephemeral') }}

select distinct
    code,
    coalesce(system, 'icd10') as code_system
from {{ source('raw', 'diagnoses') }}
