{#
    The closed set of operators. Each reads one feature from a source's history: see history.sql.
    Most patients have no facts for most signals, and most weeks have none pending, so those cases come first.
#}

{# How many facts were known, among those dated in the last `weeks` weeks or, with none given, at any time. #}
{% macro total(source, stamps, weeks=none) -%}
    {%- set after = 'before_' ~ weeks if weeks else '0::bigint' -%}
    case
        when {{ stamps }} is null then 0
        when {{ source }}_settled is null
            then width_bucket(before_0, {{ stamps }}){% if weeks %} - width_bucket({{ after }}, {{ stamps }}){% endif %}
        else derived.count_known({{ stamps }}, {{ after }}, before_0, {{ source }}_settled, week_number)
    end
{%- endmacro %}

{% macro total_less(source, stamps, less, weeks=none) -%}
    case when {{ stamps }} is null then 0 else {{ total(source, stamps, weeks) }} - {{ total(source, less, weeks) }} end
{%- endmacro %}

{% macro is_any(source, stamps, less=none) -%}
    case
        when {{ stamps }} is null then 0
        else ({{ total(source, stamps) }} > {{ total(source, less) if less else 0 }})::integer
    end
{%- endmacro %}

{% macro weeks_since(source, stamps) -%}
    case when {{ stamps }} is not null then week_number - 1 - {{ last_day(source, stamps) }} / 7 end
{%- endmacro %}

{% macro weeks_since_first(source, stamps) -%}
    (week_number - 1 - case
        when {{ known_week_of(stamps ~ '[1]') }} <= week_number then {{ own_day_of(stamps ~ '[1]') }}
        else (
            select {{ own_day_of('min(fact)') }} from unnest({{ stamps }}) as fact
            where {{ known_week_of('fact') }} <= week_number
        )
    end / 7)
{%- endmacro %}

{% macro latest(source, stamps, values, stale_after=none) -%}
    {%- set latest = last_known(source, stamps) -%}
    {%- if stale_after %}case when {{ stamps }}[{{ latest }}] > before_{{ stale_after }} then {% endif -%}
    {{ values }}[{{ latest }}]
    {%- if stale_after %} end{% endif -%}
{%- endmacro %}

{% macro not_followed(source, stamps, other_source, other_stamps) -%}
    coalesce({{ last_day(source, stamps) }} >= coalesce({{ last_day(other_source, other_stamps) }}, 0), false)::integer
{%- endmacro %}


{# The place of the latest fact that was known. #}
{% macro last_known(source, stamps) -%}
    case
        when {{ source }}_settled is null then width_bucket(before_0, {{ stamps }})
        else derived.last_known({{ stamps }}, before_0, week_number)
    end
{%- endmacro %}

{% macro last_day(source, stamps) -%}
    {{ own_day_of(stamps ~ '[' ~ last_known(source, stamps) ~ ']') }}
{%- endmacro %}
