description: a crisis episode
cohort: caseload
outcome: crisis
horizon_days: 28
