# A model of a table's rows has each of their versions, with the weeks in which it was known: see macros/weeks.sql.
models:
  - name: stg_cutoff
    description: One row. Crises are complete up to the start of `as_of`; `last_week` is the last Monday on or before it.
  - name: stg_patient_keys
    description: One row for each record in `patients`, leading to the patient who survives any merges.
    columns:
      - name: patient_id
        data_tests: [unique]
      - name: patient_key
        description: A number for the surviving patient. It lasts until a merge, or a build of everything.
  - name: stg_changed_patients
    description: One row for each patient and table whose rows have changed since the last build.
  - name: stg_patients
    description: One row for each surviving patient. An opt-out or a death on any of their records counts.
  - name: stg_registrations
    description: One row for each record that has a date of registration.
  - name: stg_teams
    description: One row for each team code that a referral names.
  - name: stg_crisis_events
    description: One row for each crisis event. `is_crisis` is false for the kinds that the trust leaves out.
  - name: stg_admissions
    description: One row for each admission (`change` 1) and one for its discharge (`change` -1).
  - name: stg_stays
    description: One row for each admission that counts as a crisis.
  - name: stg_contacts
    description: One row for each appointment or contact. One with no attendance took place.
  - name: stg_referrals
    description: One row for each referral and one for its discharge. Only the discharge carries its reason.
  - name: stg_referral_spans
    description: One row for each referral, with the weeks in which its start and its discharge became known.
  - name: stg_risk_assessments
    description: One row for each risk assessment.
  - name: stg_wellbeing_assessments
    description: One row for each HoNOS assessment, as four factor scores.
  - name: stg_diagnosis_codes
    description: One row for each code in use, so that each is looked up in the code lists once.
  - name: stg_diagnoses
    description: One row for each diagnosis and one for its end, with the groups that hold its code.
  - name: stg_legal_statuses
    description: One row for each Mental Health Act status and one for its end.
  - name: stg_crisis_plans
    description: One row for each update of a crisis plan.
  - name: stg_notes
    description: One row for each note, without its text.
  - name: stg_events
    description: One row for each of the trust's own events, and one for its end.
  - name: stg_common_events
    description: Those of the events whose codes are common enough to have features.
