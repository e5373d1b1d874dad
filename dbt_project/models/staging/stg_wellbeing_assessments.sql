-- A factor score that the extract gives stands. Otherwise it is the sum of its HoNOS items, if all were rated.
{% set items -%}
    array[{% for item in range(1, 13) %}wellbeing_assessments.honos_{{ item }}{{ ', ' * (item < 12) }}{% endfor %}]
{%- endset %}
select
    keys.patient_key,
    {{ dated('assessed_at') }},
    {% for factor in ['emotional', 'personal', 'social', 'severe_disturbance'] %}
        coalesce(wellbeing_assessments.{{ factor }}, (
            select sum(({{ items }})[factors.item])::real
            from {{ ref('honos_factors') }} as factors
            where factors.factor = '{{ factor }}'
            having count(({{ items }})[factors.item]) = count(*)
        )) as {{ factor }},
    {% endfor %}
    wellbeing_assessments.assessed_at as recency
from {{ versions_of('wellbeing_assessments') }}
