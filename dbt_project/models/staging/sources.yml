sources:
  - name: raw
    description: The current version of each row. Migrations own it.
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
      - name: events
  - name: versions
    description: The versions that have since been edited or withdrawn.
    tables:
      - name: patients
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
      - name: events
  - name: ops
    tables:
      - name: cutoffs
        description: The day up to whose start each table is complete.
      - name: builds
      - name: common_codes
      - name: changed_patients
        description: Whose rows have changed since the last build, and in which table.
      - name: survivors
        description: Each record, with the record that stands for its patient once merges are followed.
