category: crises
facts: episode_onsets
has_ends: true
ends_undo: true
code_lists: [crisis_kinds, wards]
signals:
  - name: crisis_episode
    plural: crisis_episodes
    rows: stable_weeks = 1
    one: crisis episode
    features: [8w, 12w, 24w, 53w, 104w, ever]
  - name: separate_episode
    plural: separate_episodes
    rows: stable_weeks = 2
    one: crisis episode after two stable weeks
    many: crisis episodes after two stable weeks
    features: [24w, 53w, ever]
formulas:
  - name: crisis_episodes_per_year
    sql: (crisis_episodes_ever * 52::real / (weeks_since_first_crisis + 52)::real)::real
    description: Crisis episodes a year, over the time since the first and one year before it
    says: "{value:.1f} crisis episodes a year"
    unknown: No crisis on record
  - name: crisis_days_per_episode
    sql: crisis_days_ever::real / crisis_episodes_ever::real
    description: Mean days in crisis in an episode
    says: Crisis episodes have averaged {value:.1f} days
    empty_without: crisis_episodes_ever
    unknown: No crisis on record
