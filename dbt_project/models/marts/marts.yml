models:
  - name: calendar
    description: One row for each Monday from the first with a crisis or a scored patient to the cut-off.
  - name: labels
    description: The rows of `patient_weeks` without their features, which is far quicker to read.
  - name: not_scored
    description: One row for each cohort, week and patient who is not scored in it, with the first reason that applies.
  - name: caseloads
    description: One row for each week, team and patient with a referral to it that had no known discharge.
  - name: onsets
    description: One row for each crisis episode, with its first day. It uses hindsight.
  - name: subgroups
    description: >
      One row for each week and patient, with the groups by which results are audited. Of several diagnoses known by
      then, the first in this order counts: psychotic, organic, personality, mood, substance, neurotic, other.
  - name: record_faults
    description: One row for each record that cannot be right, for the data team to fix. None of them stops a list.
  - name: coded_groups
    description: One row for each diagnosis in one of the note classifiers' groups, with the days it was current.
