category: crises
facts: crisis_weeks
code_lists: [crisis_kinds, wards]
repeat: days
signals:
  - name: crisis
    plural: crisis_days
    one: day in crisis
    many: days in crisis
    features: [4w, 8w, 12w, 24w, 53w, ever, weeks_since, weeks_since_first]
