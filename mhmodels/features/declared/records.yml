category: demographics
facts: first_records
signals:
  - name: seen
    one: record
    features: [weeks_since_first]
