category: hospital stays
table: admissions
facts: bed_weeks
code_lists: [wards]
repeat: days
signals:
  - name: bed_day
    plural: bed_days
    rows: ward = 'any'
    one: day in hospital
    many: days in hospital
    features: [4w, 8w, 12w, 16w, 20w, 24w, 53w, ever]
  - for_each:
      acute: an acute
      picu: an intensive care
      high_dependency: a high dependency
      secure: a secure
    name: bed_day_$key
    plural: bed_days_$key
    rows: ward = '$key'
    one: day on $label ward
    many: days on $label ward
    features: [24w, ever]
