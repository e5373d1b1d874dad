description: an unplanned admission
cohort: caseload
outcome: admissions
outcome_where: planned is not true
horizon_days: 91
