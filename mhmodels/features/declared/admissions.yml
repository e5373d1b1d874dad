category: hospital stays
table: admissions
facts: stg_admissions
has_ends: true
signals:
  - name: admission
    plural: admissions
    one: admission
    features: [4w, 12w, 24w, 53w, ever, weeks_since]
  - name: ward_discharge
    plural: ward_discharges
    at: end
    rows: not is_planned
    one: discharge from an unplanned stay
    many: discharges from unplanned stays
    followed_up_by: contact_with_patient
    features: [4w, 12w, weeks_since, not_followed_up]
  - name: planned_stay
    plural: planned_stays
    rows: is_planned
    one: planned stay
    features: [24w, ever, weeks_since, current]
  - for_each:
      acute: acute
      picu: intensive care
      high_dependency: high dependency
      rehab: rehabilitation
      secure: secure
      continuing_care: continuing care
      other: other
    name: admission_$key
    plural: admissions_$key
    rows: ward = '$key'
    one: $label ward admission
    features: [ever, weeks_since]
  - for_each: {"1": "1", "2": "2", "3": "3", "4": "4"}
    name: observation_level_$key
    plural: admissions_observation_$key
    rows: observation_level = $key
    one: admission at observation level $label
    many: admissions at observation level $label
    features: [ever, weeks_since]
