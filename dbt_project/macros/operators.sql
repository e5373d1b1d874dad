{# The closed set of operators. Each reads one feature from a source's history: see history.sql. #}

{# How many facts were known, among those dated in the last `weeks` weeks or, with none given, at any time. #}
{% macro total(source, stamps, weeks=none) -%}
    {%- set settled = 'greatest(' ~ source ~ '_settled, before_' ~ weeks ~ ')' if weeks else source ~ '_settled' -%}
    case
        when {{ stamps }} is null then 0
        else
            width_bucket(before_0, {{ stamps }})
            {%- if weeks %} - width_bucket(before_{{ weeks }}, {{ stamps }}){% endif %}
            - case when {{ may_be_pending(source, stamps) }} then (
                select count(*)::integer
                from unnest({{ stamps }}[width_bucket({{ settled }}, {{ stamps }}) + 1:width_bucket(before_0, {{ stamps }})]) as fact
                where {{ known_week_of('fact') }} > week_number
            ) else 0 end
    end
{%- endmacro %}

{% macro total_less(source, stamps, less, weeks=none) -%}
    ({{ total(source, stamps, weeks) }} - {{ total(source, less, weeks) }})
{%- endmacro %}

{% macro is_any(source, stamps, less=none) -%}
    ({{ total_less(source, stamps, less) if less else total(source, stamps) }} > 0)::integer
{%- endmacro %}

{% macro weeks_since(source, stamps) -%}
    (week_number - {{ last_day(source, stamps) }} / 7 - 1)
{%- endmacro %}

{% macro weeks_since_first(source, stamps) -%}
    (week_number - 1 - case
        when {{ known_week_of(stamps ~ '[1]') }} <= week_number then {{ own_day_of(stamps ~ '[1]') }}
        else (select {{ own_day_of('min(fact)') }} from unnest({{ stamps }}) as fact where {{ known_week_of('fact') }} <= week_number)
    end / 7)
{%- endmacro %}

{% macro latest(source, stamps, values, stale_after=none) -%}
    {%- if stale_after %}case when {{ weeks_since(source, stamps) }} < {{ stale_after }} then {% endif -%}
    {{ values }}[{{ last_known(source, stamps) }}]
    {%- if stale_after %} end{% endif -%}
{%- endmacro %}

{% macro not_followed(source, stamps, other_source, other_stamps) -%}
    coalesce({{ last_day(source, stamps) }} >= coalesce({{ last_day(other_source, other_stamps) }}, 0), false)::integer
{%- endmacro %}


{% macro may_be_pending(source, stamps) -%}
    {{ source }}_settled is not null and {{ stamps }}[width_bucket(before_0, {{ stamps }})] > {{ source }}_settled
{%- endmacro %}

{# The place of the latest fact that was known. #}
{% macro last_known(source, stamps) -%}
    case
        when {{ may_be_pending(source, stamps) }} then (
            select place from (select generate_series(width_bucket(before_0, {{ stamps }}), 1, -1) as place) as places
            where {{ known_week_of(stamps ~ '[place]') }} <= week_number
            limit 1
        )
        else width_bucket(before_0, {{ stamps }})
    end
{%- endmacro %}

{% macro last_day(source, stamps) -%}
    {{ own_day_of(stamps ~ '[' ~ last_known(source, stamps) ~ ']') }}
{%- endmacro %}
