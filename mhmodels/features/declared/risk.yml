category: risk assessments
table: risk_assessments
facts: stg_risk_assessments
signals:
  - name: risk_assessment
    plural: risk_assessments
    one: risk assessment
    features: [1w, 4w, 12w, 24w, ever, weeks_since]
  - for_each: &risks
      suicide: suicide
      self_harm: self-harm
      self_neglect: self-neglect
      substance_misuse: substance misuse
      violence: violence
      forensic: offending
      to_children: harm to children
      absconding: absconding
      physical_health: physical ill health
      accident: accidents
      from_others: harm from others
    name: risk_$key
    value: $key::integer
    whole: true
    stale_after: 52
    description: Whether the latest risk assessment, if in the last 52 weeks, found a risk of $label
    if_yes: Latest assessment found a risk of $label
    if_no: Latest assessment found no risk of $label
    unknown: Risk of $label not answered in a current assessment
    features: [latest]
  - for_each: *risks
    name: found_risk_$key
    plural: found_risk_$key
    rows: $key
    one: assessment finding a risk of $label
    many: assessments finding a risk of $label
    features: [ever, weeks_since]
  - name: risks_found
    value: >-
      num_nonnulls(nullif(suicide, false), nullif(self_harm, false), nullif(self_neglect, false),
      nullif(substance_misuse, false), nullif(violence, false), nullif(forensic, false), nullif(to_children, false),
      nullif(absconding, false), nullif(physical_health, false), nullif(accident, false), nullif(from_others, false))
    whole: true
    stale_after: 52
    description: Number of risks that the latest risk assessment found, if it was in the last 52 weeks
    says: Latest assessment found {value} risk{s}
    unknown: No risk assessment in the last 52 weeks
    features: [latest]
