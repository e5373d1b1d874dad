# The MIMIC-IV and MIMIC-IV-ED demos 2.2 (Beth Israel Deaconess Medical Center and MIT, PhysioNet), with patients,
# admissions, edstays and diagnoses_icd in one folder. Their cut-off is 2020-02-17.
# MIMIC moves each patient's dates into the future. They are moved back, by whole weeks, into the years that it states.
tables:
  patients:
    file: patients
    lookups:
      - {file: admissions, match: subject_id, take: [race, marital_status], last_by: admittime}
    columns:
      patient_id: subject_id
      birth_date:
        sql: CAST(CAST(LEFT(anchor_year_group, 4) AS INT) - CAST(anchor_age AS INT) AS TEXT) || '-07-01'
      died_at:
        from: dod
        days_earlier: &shift >-
          7 * ROUND((CAST(DATE(anchor_year || '-01-01') AS INT)
          - CAST(DATE(LEFT(anchor_year_group, 4) || '-01-01') AS INT)) / 7.0)
      sex: {from: gender, values: {F: female, M: male}}
      ethnicity:
        sql: LEFT(race, 5)
        values: {PORTU: white, UNKNO: "", UNABL: "", PATIE: "", MULTI: mixed}
        otherwise: other
      marital_status: marital_status

  admissions:
    file: admissions
    lookups: &anchor {file: patients, match: subject_id, take: [anchor_year, anchor_year_group]}
    columns:
      id: hadm_id
      patient_id: subject_id
      admitted_at: {from: admittime, days_earlier: *shift}
      discharged_at: {from: dischtime, days_earlier: *shift}

  crisis_events:
    file: edstays
    lookups: *anchor
    columns:
      id: stay_id
      patient_id: subject_id
      occurred_at: {from: intime, days_earlier: *shift}
      kind: {value: triage}

  # Diagnoses are coded at discharge.
  diagnoses:
    file: diagnoses_icd
    lookups:
      - *anchor
      - {file: admissions, match: hadm_id, take: [admittime, dischtime]}
    columns:
      id: {join: [hadm_id, seq_num]}
      patient_id: subject_id
      diagnosed_at: {from: admittime, days_earlier: *shift}
      recorded_at: {from: dischtime, days_earlier: *shift}
      code: icd_code
      system: {from: icd_version, values: {9: icd9, 10: icd10}}
