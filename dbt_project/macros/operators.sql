{#
    The closed set of operators. Each reads one feature from a source's history: see history.sql.
    Most patients have no facts for most signals, and most weeks have none pending, so those cases come first.
#}

{# How many facts were known, among those dated in the last `weeks` weeks or, with none given, at any time. #}
{% macro total(source, dates, weeks=none) -%}
    {%- set after = 'before_' ~ weeks if weeks else '0::bigint' -%}
    case
        when {{ dates }} is null then 0
        when {{ source }}_settled is null
            then width_bucket(before_0, {{ dates }}){% if weeks %} - width_bucket({{ after }}, {{ dates }}){% endif %}
        else
            derived.count_known({{ dates }}, {{ after }}, before_0, {{ source }}_settled, week_number)
            + coalesce(derived.count_then({{ source }}_then, {{ signal_number(dates) }}, {{ after }}), 0)
    end
{%- endmacro %}

{% macro total_less(source, dates, less, weeks=none) -%}
    case when {{ dates }} is null then 0 else {{ total(source, dates, weeks) }} - {{ total(source, less, weeks) }} end
{%- endmacro %}

{% macro is_any(source, dates, less=none) -%}
    case
        when {{ dates }} is null then 0
        else ({{ total(source, dates) }} > {{ total(source, less) if less else 0 }})::integer
    end
{%- endmacro %}

{% macro weeks_since(source, dates) -%}
    case when {{ dates }} is not null then week_number - 1 - {{ last_day(source, dates) }} / 7 end
{%- endmacro %}

{% macro weeks_since_first(source, dates) -%}
    (week_number - 1 - least(
        case
            when {{ known_week_of(dates ~ '[1]') }} <= week_number then {{ event_day_of(dates ~ '[1]') }}
            else (
                select {{ event_day_of('min(fact)') }} from unnest({{ dates }}) as fact
                where {{ known_week_of('fact') }} <= week_number
            )
        end,
        derived.first_day_then({{ source }}_then, {{ signal_number(dates) }})
    ) / 7)
{%- endmacro %}

{% macro latest(source, updates, values, stale_after=none) -%}
    {%- set place = 'width_bucket(this_week, ' ~ updates ~ ')' -%}
    {%- if stale_after -%}
        case when ({{ updates }}[{{ place }}] & 1048575) > before_{{ stale_after }} >> 20 then {{ values }}[{{ place }}] end
    {%- else -%}
        {{ values }}[{{ place }}]
    {%- endif -%}
{%- endmacro %}

{% macro not_followed(source, dates, other_source, other_dates) -%}
    coalesce({{ last_day(source, dates) }} >= coalesce({{ last_day(other_source, other_dates) }}, 0), false)::integer
{%- endmacro %}


{# The day of the latest fact that was known. #}
{% macro last_day(source, dates) -%}
    case
        when {{ source }}_settled is null
            then {{ event_day_of(dates ~ '[width_bucket(before_0, ' ~ dates ~ ')]') }}
        else greatest(
            derived.last_day_known({{ dates }}, before_0, week_number),
            derived.last_day_then({{ source }}_then, {{ signal_number(dates) }})
        )
    end
{%- endmacro %}
