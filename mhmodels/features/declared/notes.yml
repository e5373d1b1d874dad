category: notes
table: notes
facts: stg_notes
signals:
  - name: note
    plural: notes
    one: clinical note
    features: [1w, 4w, 12w, 24w, ever, weeks_since]
