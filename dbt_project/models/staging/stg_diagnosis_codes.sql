{{ config(materialized='ephemeral') }}

{% for schema in ['raw', 'versions'] %}
    {{ 'union' if not loop.first }}
    select
        code,
        coalesce(system, 'icd10') as code_system
    from {{ source(schema, 'diagnoses') }}
{% endfor %}
