select
    patients.patient_id,
    patients.patient_key,
    patients.opted_out,
    weeks.*
from {{ ref('cohort') }} as patients
cross join lateral (select {{ week_and_label() }} from {{ each_scored_week() }}) as weeks
