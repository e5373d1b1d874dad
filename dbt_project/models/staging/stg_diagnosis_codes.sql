{{ config(materialized='ephemeral') }}

-- A cell may hold several codes. ICD-10-CM marks self-harm by the intent inside a T code, where ICD-10 has an X code.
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
cross join
    lateral (
        values
            (codes.code),
            (case when codes.code ~ '^T(3[6-9]|4[0-9]|50)[0-9]([0-9X]2|2X)' then 'X64' end),
            (case when codes.code ~ '^T(5[1-9]|6[0-5])[0-9]([0-9X]2|2X)' then 'X69' end),
            (case when codes.code ~ '^T(1491|71[0-9]([0-9X]2|2X))' then 'X84' end)
    ) as meanings (code)
where meanings.code is not null
