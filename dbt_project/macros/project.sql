{# A model's schema is exactly the one that it names. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}

{# Statistics on hundreds of arrays would take longer than building them, and no plan uses them. #}
{% macro analyze_keys() -%}
    analyze {{ this }} {% if this.name.startswith('history_') %}(patient_key){% endif %}
{%- endmacro %}
