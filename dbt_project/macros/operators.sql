{#
    The closed set of operators. Each reads one feature from a source's history: see history.sql.
    Most patients have no facts for most signals, and most weeks have none pending, so those cases come first.
#}

{# How many facts were known, among those dated in the last `weeks` weeks or, with none given, at any time. #}
{% macro total(source, packed_dates, weeks=none) -%}
    {%- set after = 'before_' ~ weeks if weeks else '0::bigint' -%}
    case
        when {{ packed_dates }} is null then 0
        when {{ source }}_settled is null
            then width_bucket(before_0, {{ packed_dates }}){% if weeks %} - width_bucket({{ after }}, {{ packed_dates }}){% endif %}
        else derived.count_known({{ packed_dates }}, {{ after }}, before_0, {{ source }}_settled, week_number)
    end
{%- endmacro %}

{% macro total_less(source, packed_dates, less, weeks=none) -%}
    case when {{ packed_dates }} is null then 0 else {{ total(source, packed_dates, weeks) }} - {{ total(source, less, weeks) }} end
{%- endmacro %}

{% macro is_any(source, packed_dates, less=none) -%}
    case
        when {{ packed_dates }} is null then 0
        else ({{ total(source, packed_dates) }} > {{ total(source, less) if less else 0 }})::integer
    end
{%- endmacro %}

{% macro weeks_since(source, packed_dates) -%}
    case when {{ packed_dates }} is not null then week_number - 1 - {{ last_day(source, packed_dates) }} / 7 end
{%- endmacro %}

{% macro weeks_since_first(source, packed_dates) -%}
    (week_number - 1 - case
        when {{ known_week_of(packed_dates ~ '[1]') }} <= week_number then {{ event_day_of(packed_dates ~ '[1]') }}
        else (
            select {{ event_day_of('min(fact)') }} from unnest({{ packed_dates }}) as fact
            where {{ known_week_of('fact') }} <= week_number
        )
    end / 7)
{%- endmacro %}

{% macro latest(source, packed_dates, values, stale_after=none) -%}
    {%- set latest = last_known(source, packed_dates) -%}
    {%- if stale_after %}case when {{ packed_dates }}[{{ latest }}] > before_{{ stale_after }} then {% endif -%}
    {{ values }}[{{ latest }}]
    {%- if stale_after %} end{% endif -%}
{%- endmacro %}

{% macro not_followed(source, packed_dates, other_source, other_dates) -%}
    coalesce({{ last_day(source, packed_dates) }} >= coalesce({{ last_day(other_source, other_dates) }}, 0), false)::integer
{%- endmacro %}


{# The place of the latest fact that was known. #}
{% macro last_known(source, packed_dates) -%}
    case
        when {{ source }}_settled is null then width_bucket(before_0, {{ packed_dates }})
        else derived.last_known({{ packed_dates }}, before_0, week_number)
    end
{%- endmacro %}

{% macro last_day(source, packed_dates) -%}
    {{ event_day_of(packed_dates ~ '[' ~ last_known(source, packed_dates) ~ ']') }}
{%- endmacro %}
