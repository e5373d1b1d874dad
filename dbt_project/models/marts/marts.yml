models:
  - name: calendar
    description: One row for each Monday from the first known crisis to the cut-off.
  - name: not_scored
    description: One row for each week and each patient who is not scored in it, with the first reason that applies.
  - name: caseloads
    description: One row for each week, team and patient with a referral to it that had no known discharge.
  - name: record_faults
    description: One row for each record that cannot be right, for the data team to mend. None of them stops a list.
