category: diagnoses
table: diagnoses
facts: stg_diagnoses
has_ends: true
signals:
  - name: diagnosis
    plural: diagnoses
    one: diagnosis
    many: diagnoses
    features: [4w, 24w, ever, weeks_since, open]
  - for_each:
      # Broad groups
      organic: organic disorder
      substance: substance use disorder
      psychotic: psychotic disorder
      mood: mood disorder
      neurotic: anxiety or stress-related disorder
      behavioural: eating, sleep or other behavioural syndrome
      personality: personality or adult behaviour disorder
      learning_disability: learning disability
      developmental: developmental disorder
      childhood_onset: childhood-onset disorder
      unspecified: unspecified mental disorder
      self_harm: intentional self-harm
      physical: physical illness
      # Finer groups
      alzheimers: Alzheimer's dementia
      vascular_dementia: vascular dementia
      other_dementia: other dementia
      delirium: delirium
      brain_damage: disorder due to brain damage or disease
      alcohol: alcohol use disorder
      opioid: opioid use disorder
      cannabis: cannabis use disorder
      sedative: sedative use disorder
      cocaine: cocaine use disorder
      stimulant: stimulant use disorder
      hallucinogen_solvent: hallucinogen or solvent use disorder
      tobacco: tobacco dependence
      multiple_drug: multiple drug use
      schizophrenia: schizophrenia
      schizotypal: schizotypal disorder
      delusional: delusional disorder
      acute_psychosis: acute psychotic disorder
      schizoaffective: schizoaffective disorder
      other_psychosis: other or unspecified psychosis
      mania: manic episode
      bipolar: bipolar disorder
      depressive_episode: depressive episode
      recurrent_depression: recurrent depression
      persistent_mood: persistent mood disorder
      other_mood: other mood disorder
      phobia: phobic anxiety
      anxiety: panic or generalised anxiety
      obsessive_compulsive: obsessive-compulsive disorder
      stress_reaction: stress reaction, PTSD or adjustment disorder
      dissociative: dissociative disorder
      somatoform: somatoform disorder
      other_neurotic: other neurotic disorder
      eating: eating disorder
      sleep: sleep disorder
      puerperal: postnatal mental disorder
      specific_personality: specific personality disorder
      emotionally_unstable: emotionally unstable personality disorder
      mixed_personality: mixed personality disorder or personality change
      impulse: habit or impulse disorder
      mild_learning_disability: mild learning disability
      marked_learning_disability: moderate to profound learning disability
      specific_developmental: speech, learning or motor disorder
      autism: autism
      adhd: ADHD
      conduct: conduct disorder
      childhood_emotional: childhood emotional or social disorder
      tic: tic disorder
      self_poisoning: intentional self-poisoning
      self_injury: intentional self-injury
      diabetes: diabetes
      circulatory: circulatory disease
      respiratory: respiratory disease
      neurological: neurological disease
    name: dx_$key
    rows: "'$key' = any(diagnosis_groups)"
    one: diagnosis of $label
    code_lists: [diagnosis_groups/$key]
    features: [any_ever, current]
formulas:
  - for_each: {ever: on record, current: at present}
    name: dx_dual_$key
    sql: >-
      dx_substance_$key * greatest(dx_psychotic_$key, dx_mood_$key, dx_neurotic_$key, dx_personality_$key)
    description: Diagnoses $label of both substance use and a psychotic, mood, anxiety or personality disorder
    if_yes: Dual diagnosis of mental illness and substance use $label
    if_no: No dual diagnosis $label
  - name: dx_groups_current
    sql: >-
      dx_organic_current + dx_substance_current + dx_psychotic_current + dx_mood_current + dx_neurotic_current
      + dx_behavioural_current + dx_personality_current + dx_learning_disability_current + dx_developmental_current
      + dx_childhood_onset_current
    description: Number of broad groups of mental disorder with a current diagnosis
    says: Current diagnoses in {value} broad group{s} of mental disorder
