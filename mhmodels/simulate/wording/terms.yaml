# What <name> stands for in a template: alternatives with | between them.
terms:
  who: "@he|@he|patient|client|service user"
  says: reports|says|states|tells me|describes how|explained that|reported that|advised that
  denies: denies|denied|reports no|does not describe any|did not voice any|nil
  no_sign: no evidence of|no sign of|nothing to suggest|no indication of|did not observe any|no reports of
  seems: appeared|seemed|presented as|looked|was|came across as
  relative: mother|father|sister|brother|partner|daughter|son|aunt|cousin|friend|neighbour|carer
  kin: mother|father|sister|brother|maternal aunt|paternal uncle|grandmother|grandfather|cousin
  staff: care coordinator|community psychiatric nurse|support worker|social worker|occupational therapist|duty worker|psychologist
  doctor: consultant|specialty doctor|registrar|GP|nurse prescriber
  lately: this week|over the last few days|since the weekend|for about a fortnight|since last seen|recently|of late|most days
  day: Monday|Tuesday|Wednesday|Thursday|Friday
  few: 2|3|4|5|two|three|four|a few|several
  clock: 09:30|10:00|10am|11.15|midday|13:45|2pm|14:30|15:00|4pm
  place: at home|at the team base|in clinic|at the GP surgery|at the resource centre|in a local café|at @his flat
  activity: walking|the gym|gardening|cooking|a college course|volunteering|swimming|the allotment|an art group|football
  stressor: >-
    rent arrears|a benefits review|a row with family|a relationship ending|debts|trouble with neighbours|a bereavement|
    pressure at work|a court date|the threat of eviction|a difficult anniversary|chronic pain
  condition: >-
    depression|schizophrenia|bipolar disorder|alcohol dependence|dementia|anxiety|psychosis|an eating disorder|autism|
    ADHD|drug problems|a personality disorder|a learning disability
  symptom: >-
    hallucinations|hearing voices|paranoid ideas|thought disorder|elated mood|panic attacks|memory problems|flashbacks|
    obsessional thoughts|bingeing or purging|alcohol misuse|illicit drug use|confusion|delusional beliefs|low mood
  illness: type 2 diabetes|asthma|hypertension|back pain|COPD|an underactive thyroid|migraine|epilepsy|arthritis
  antipsychotic: olanzapine 10mg|olanzapine 20mg|risperidone 4mg|aripiprazole 15mg|quetiapine 300mg|amisulpride 400mg
  antidepressant: sertraline 100mg|sertraline 50mg|mirtazapine 30mg|fluoxetine 20mg|citalopram 20mg|venlafaxine 150mg
  drug: cannabis|cocaine|heroin|crack|street diazepam|amphetamine|ketamine|synthetic cannabinoids

# What authors who abbreviate write instead.
abbreviations:
  patient: pt
  service user: SU
  appointment: appt
  medication: meds
  care coordinator: CCO
  community psychiatric nurse: CPN
  occupational therapist: OT
  social worker: SW
  telephone call: t/c
  home visit: h/v
  home treatment team: HTT
  multidisciplinary team: MDT
  Mental Health Act: MHA
  mental health: MH
  mental state: MS
  suicidal ideation: SI
  self-harm: DSH
  did not attend: DNA
  history of: h/o
  diagnosis: dx
  prescription: Rx
  follow up: f/u
  emergency department: ED
  discussed with: d/w
  as required: PRN
  at night: nocte
  twice a day: BD
  blood pressure: BP
  " and ": " & "
  " weeks": " wks"
