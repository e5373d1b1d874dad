select
    keys.patient_key,
    {{ dated('assessed_at') }},
    risk_assessments.assessed_at as recency,
    risk_assessments.suicide,
    risk_assessments.self_harm,
    risk_assessments.self_neglect,
    risk_assessments.substance_misuse,
    risk_assessments.violence,
    risk_assessments.forensic,
    risk_assessments.to_children,
    risk_assessments.absconding,
    risk_assessments.physical_health,
    risk_assessments.accident,
    risk_assessments.from_others
from {{ versions_of('risk_assessments') }}
