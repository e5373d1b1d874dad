{# A model's schema is exactly the one that it names. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}

{# Postgres's own statistics on hundreds of columns would take longer than building them, and no plan uses them. #}
{% macro analyze_only(columns) -%}
    alter table {{ this }} set (autovacuum_analyze_threshold = 2000000000);
    analyze {{ this }} {{ columns }}
{%- endmacro %}

{% macro analyze_keys() -%}
    {%- if not is_incremental() or model.config.incremental_strategy == 'replace_all' %}
        {{ analyze_only('(patient_key)' if this.name.startswith('history_') else '') }}
    {%- endif %}
{%- endmacro %}

{# dbt would write hundreds of columns' comments again each week, which takes a second. #}
{% macro alter_column_comment(relation, columns) -%}
    {%- set stored = dict(run_query(
        "select attname::text, col_description(attrelid, attnum) from pg_attribute where attrelid = '"
        ~ relation ~ "'::regclass"
    ).rows | map('list')) -%}
    {%- set changed = {} -%}
    {%- for name, column in columns.items() if stored.get(name) != column.description -%}
        {%- do changed.update({name: column}) -%}
    {%- endfor -%}
    select 1; {{ postgres__alter_column_comment(relation, changed) }}
{%- endmacro %}
