{{ config(
    schema='features',
    materialized='incremental',
    incremental_strategy='append_week',
    on_schema_change='append_new_columns',
    full_refresh=false,
    persist_docs={'relation': true, 'columns': true},
    indexes=[{'columns': ['week', 'patient_id'], 'unique': true}],
    pre_hook='{{ make_room_for_week() }}',
    post_hook="{{ analyze_only('(week, patient_id)') }}"
) }}

-- depends_on: {{ ref('stg_patients') }}
{{ week_rows() }}
{{ 'limit 0' if is_incremental() }}
