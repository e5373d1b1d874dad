{#
    A history has one row for each patient. It holds up to three timelines, each a sorted array of weeks with one
    array of running values for each measure. A binary search finds a week's place, and a feature is read off there.

      known    by the week in which a fact became known. Every measure is here.
      own      by the fact's own week, for the totals that have windows.
      overdue  for each total and window: the facts that are older than the window, and still not known.

    So the count in a window of n weeks at week W is known(W) - own(W - n) + overdue(W).
#}

{% macro history(facts, measures) -%}
{%- set own = [] -%}
{%- set overdue = [] -%}
{%- set windows = [] -%}
{%- for measure in measures if measure.windows -%}
    {%- do own.append(dict(measure, name=measure.name ~ '_own')) -%}
    {%- for weeks in measure.windows -%}
        {%- do windows.append(weeks) -%}
        {%- do overdue.append(dict(
            measure,
            name=measure.name ~ '_overdue_' ~ weeks,
            value='steps.sign * (' ~ measure.value ~ ')',
            rows='windows.weeks = ' ~ weeks ~ ' and (' ~ measure.rows ~ ')'
        )) -%}
    {%- endfor -%}
{%- endfor -%}
{%- set overdue_facts -%}
    facts
    inner join unnest(array[{{ windows | unique | join(', ') }}]) as windows (weeks)
        on facts.known_week > facts.own_week + windows.weeks
    cross join lateral (values (facts.own_week + windows.weeks, 1), (facts.known_week, -1)) as steps (week, sign)
    where facts.known_week > facts.own_week + {{ windows | min }}
{%- endset -%}
with facts as (
    select * from {{ facts }}
)

select *
from ({{ timeline('known', 'facts', 'known_week', measures) }}) as known
{%- if own %}
left join ({{ timeline('own', 'facts', 'own_week', own) }}) as own using (patient_key)
left join ({{ timeline('overdue', overdue_facts, 'steps.week', overdue) }}) as overdue using (patient_key)
{%- endif %}
{%- endmacro %}


{#
    An array with a null in it cannot be indexed in constant time, so "nothing yet" is 0, or -infinity among values.
    A measure that a patient never has is one null in place of the array.
#}
{% macro timeline(name, facts, week, measures) %}
    select
        patient_key,
        array_agg(week) as {{ name }}_weeks
        {%- for measure in measures %},
        case when count({{ measure.name }}) > 0 then
            {%- if measure.kind in ('latest', 'highest') %}
            array_agg(coalesce({{ measure.name }}{{ '[2]' if measure.kind == 'latest' }}, '-infinity')::real)
            {%- else %}
            array_agg(coalesce({{ measure.name }}, 0)::integer)
            {%- endif %}
        end as {{ measure.name }}
        {%- endfor %}
    from (
        select
            patient_key,
            {{ week }} as week
            {%- for measure in measures %},
            {{ running(measure) }} over so_far as {{ measure.name }}
            {%- endfor %}
        from {{ facts }}
        group by 1, 2
        window so_far as (partition by patient_key order by {{ week }} rows unbounded preceding)
        order by 1, 2
    ) as weeks
    group by patient_key
{% endmacro %}


{% macro running(measure) -%}
    {%- set among = ' filter (where ' ~ measure.rows ~ ')' -%}
    {%- if measure.kind == 'total' -%}
        sum((sum({{ measure.value }}){{ among }})::integer)
    {%- elif measure.kind == 'first' -%}
        min(min({{ measure.value }}){{ among }})
    {%- elif measure.kind == 'latest' -%}
        {#- Arrays compare element by element: the later fact wins, then the higher value, and a blank comes last. -#}
        max(max(array[recency, coalesce(({{ measure.value }})::float8, '-infinity')]){{ among }})
    {%- elif measure.kind == 'highest' -%}
        max(max(({{ measure.value }})::real){{ among }})
    {%- else -%}
        max(max({{ measure.value }}){{ among }})
    {%- endif -%}
{%- endmacro %}


{# For the feature view: a patient's history, with each array fetched and decompressed once and not once a week. #}
{% macro unpacked(history, source, timelines, arrays) -%}
    left join lateral (
        select
            {%- for name in timelines %}
            array_cat({{ name }}_weeks, null) as {{ source }}_{{ name }}_weeks,
            {%- endfor %}
            {%- for name in arrays %}
            array_cat({{ name }}, null) as {{ name }}{{ ',' if not loop.last }}
            {%- endfor %}
        from {{ history }}
        where patient_key = cohort.patient_key
        offset 0
    ) as {{ source }} on true
{%- endmacro %}


{# For the feature view: where a week falls in each of a source's timelines. #}
{% macro places(source, windows) -%}
    width_bucket(week_number, {{ source }}_known_weeks) as {{ source }}_now,
    {%- if windows %}
    width_bucket(week_number, {{ source }}_overdue_weeks) as {{ source }}_overdue,
    {%- endif %}
    {%- for weeks in windows %}
    width_bucket(week_number - {{ weeks }}, {{ source }}_own_weeks) as {{ source }}_before_{{ weeks }},
    {%- endfor %}
{%- endmacro %}
