description: a crisis episode
cohort: relapse
outcome: crisis
horizon_days: 28
