{{ config(materialized='ephemeral') }}

-- A cell may hold several codes. ICD-10-CM marks self-harm by the intent inside a T code, which ICD-10 writes as X84.
with cells as (
    {% for schema in ['raw', 'versions'] %}
        {{ 'union' if not loop.first }}
        select
            code as cell,
            coalesce(system, 'icd10') as code_system
        from {{ source(schema, 'diagnoses') }}
    {% endfor %}
)

select
    cells.cell,
    cells.code_system,
    codes.code as written_code,
    meanings.code
from cells
cross join unnest(string_to_array(cells.cell, ' ')) as codes (code)
cross join lateral (values (codes.code), ('X84')) as meanings (code)
where
    meanings.code = codes.code
    or codes.code ~ '^T(1491|(3[6-9]|[45][0-9]|6[0-5]|71)[0-9]([0-9X]2|2X))'
