{# A range is compared at its own length, so F20 to F29 holds F20.0 and F29 alike. #}
{% macro holds_code(ranges, codes) -%}
    {{ codes }}.code_system = {{ ranges }}.system
    and left({{ codes }}.code, length({{ ranges }}.first_code)) between {{ ranges }}.first_code and {{ ranges }}.last_code
{%- endmacro %}
