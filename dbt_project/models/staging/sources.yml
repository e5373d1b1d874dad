sources:
  - name: raw
    description: The extract as loaded, with each row's versions resolved. Migrations own it.
    tables:
      - name: patients
      - name: teams
      - name: crisis_events
      - name: admissions
      - name: contacts
      - name: referrals
      - name: risk_assessments
      - name: wellbeing_assessments
      - name: diagnoses
      - name: legal_statuses
      - name: crisis_plans
      - name: notes
  - name: ops
    tables:
      - name: cutoffs
        description: The day up to whose start each table is complete.
      - name: builds
      - name: survivors
        description: Each record, with the record that stands for its patient once merges are followed.
