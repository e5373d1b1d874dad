{#
    After a load, a history is worked out again only for the patients whose rows changed in a table that it reads.
    Anything that changes the past, such as a restatement or a code list, empties the schema first: see store/builds.py.
#}

{% macro sources_of(node) -%}
    {%- set names = [] -%}
    {%- for id in node.depends_on.nodes -%}
        {%- do names.extend([graph.sources[id].name] if id in graph.sources else sources_of(graph.nodes[id])) -%}
    {%- endfor -%}
    {{ return(names | unique | list) }}
{%- endmacro %}

{% macro changed_keys() -%}
    select patient_key from {{ ref('stg_changed_patients') }}
    where table_name in ('{{ sources_of(model) | join("', '") if execute }}')
{%- endmacro %}

{# A model's rows for the patients who are being built. #}
{% macro to_build(relation) -%}
    {%- set keys = changed_keys() -%}
    {%- if is_incremental() -%}
        (select * from {{ relation }} as everyone where patient_key in ({{ keys }}))
    {%- else -%}
        {{ relation }}
    {%- endif -%}
{%- endmacro %}

{# dbt finds these two strategies by their names. Unlike a table's rebuild, they leave dependent views in place. #}
{% macro get_incremental_replace_all_sql(arguments) -%}
    truncate {{ arguments.target_relation }};
    {{ get_incremental_append_sql(arguments) }}
{%- endmacro %}

{% macro get_incremental_replace_changed_sql(arguments) -%}
    delete from {{ arguments.target_relation }} where patient_key in ({{ changed_keys() }});
    {{ get_incremental_append_sql(arguments) }}
{%- endmacro %}
