{{ config(
    materialized='incremental',
    incremental_strategy='replace_all',
    pre_hook='create sequence if not exists derived.patient_keys as integer',
    post_hook='{{ analyze_keys() }}'
) }}

-- A withdrawn record stays in the weeks before its withdrawal.
with withdrawn as (
    select distinct on (patients.patient_id)
        patients.patient_id,
        patients.merged_into
    from {{ source('versions', 'patients') }} as patients
    left join {{ source('raw', 'patients') }} as stored on patients.patient_id = stored.patient_id
    where stored.patient_id is null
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
),

patients as (
    select
        survivor_id,
        array_agg(patient_id order by patient_id) as record_ids
    from records
    group by survivor_id
),

earlier as (
    {% if is_incremental() %}
        select * from {{ this }}
        where patient_id = survivor_id
    {% else %}
        select
            null::text as survivor_id,
            null::text[] as record_ids,
            null::integer as patient_key
    {% endif %}
),

-- A merge changes a patient's past, so it takes a new key, under which nothing is stored.
keyed as materialized (
    select
        patients.*,
        earlier.patient_key is null as is_new,
        coalesce(earlier.patient_key, nextval('derived.patient_keys')::integer) as patient_key
    from patients
    left join earlier on patients.survivor_id = earlier.survivor_id and patients.record_ids = earlier.record_ids
    order by patients.survivor_id
)

select
    unnest(keyed.record_ids) as patient_id,
    keyed.*
from keyed
