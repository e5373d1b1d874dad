{# The closed set of operators. Each reads one feature from a source's history: see history.sql. #}

{% macro total(source, measure) -%}
    coalesce({{ measure }}[{{ source }}_now], 0)
{%- endmacro %}

{% macro total_in_window(source, measure, weeks) -%}
    case when {{ measure }} is null then 0 else
        {{ total(source, measure) }}
        - coalesce({{ measure }}_own[{{ source }}_before_{{ weeks }}], 0)
        + coalesce({{ measure }}_overdue_{{ weeks }}[{{ source }}_overdue], 0)
    end
{%- endmacro %}

{% macro is_any(source, measure) -%}
    least({{ total(source, measure) }}, 1)
{%- endmacro %}

{% macro weeks_since(source, day) -%}
    (week_number - (nullif({{ day }}[{{ source }}_now], 0) / 7 + 1))
{%- endmacro %}

{% macro value_of(source, measure) -%}
    nullif({{ measure }}[{{ source }}_now], '-infinity')
{%- endmacro %}

{% macro value_unless_stale(source, measure, day, weeks) -%}
    case when {{ weeks_since(source, day) }} < {{ weeks }} then {{ value_of(source, measure) }} end
{%- endmacro %}

{% macro not_followed(source, day, other_source, other_day) -%}
    ({{ total(source, day) }} >= greatest({{ total(other_source, other_day) }}, 1))::integer
{%- endmacro %}
