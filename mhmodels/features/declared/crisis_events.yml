category: crises
table: crisis_events
facts: stg_crisis_events
signals:
  - name: crisis_event
    plural: crisis_events
    one: crisis event
    topic: crisis
    features: [4w, 8w, 12w, 16w, 20w, 24w, 53w, ever, weeks_since]
  - for_each:
      triage: crisis triage
      home_treatment: home treatment visit
      bed_management: bed request
      inpatient: inpatient crisis event
      out_of_area: out-of-area placement
      street_triage: street triage call-out
      decision_unit: decision unit visit
      place_of_safety: place of safety visit
      liaison: liaison psychiatry assessment
      other: crisis event of another kind
    name: crisis_$key
    plural: crisis_$key
    rows: kind = '$key'
    one: $label
    many: {other: crisis events of other kinds}
    features: [24w, ever, weeks_since]
  - for_each: {"1": low-severity, "2": medium-severity, "3": high-severity}
    name: crisis_severity_$key
    plural: crisis_severity_$key
    rows: severity = $key
    one: $label crisis event
    code_lists: [crisis_kinds]
    features: [12w, ever, weeks_since]
  - name: crisis_weekend
    plural: crisis_weekend
    rows: event_day % 7 >= 5
    one: weekend crisis event
    features: [24w, ever]
