# The starter hazard log, which the web app shows and `make generate` copies into the manual.
- hazard: A patient in crisis drops off the list, and seems to have recovered
  control: The page names them above the list, and says why each patient left it
  tests:
    - test_everyone_on_a_caseload_who_is_in_crisis_is_named_to_their_team
  left_to_trust: Training
- hazard: An unlisted patient is taken to be safe
  control: Each page says that they are not, and counts those with no score
  tests:
    - test_a_page_names_those_in_crisis_and_says_why_each_patient_left_the_list
  left_to_trust: Training
- hazard: A patient with no team is on a list that nobody reads
  control: "`MHMODELS_DEFAULT_TEAM` puts them on a named team's list"
  tests:
    - test_the_default_team_lists_patients_with_no_team_and_sees_the_new_ones_first
  left_to_trust: Naming that team
- hazard: A team works from a stale list
  control: A week past the data is refused. Pages and views give their dates. No list by 08:00 alerts
  tests:
    - test_the_weekly_dag_refuses_a_week_beyond_the_data_and_publishes_one_within_it
    - test_status_says_whether_the_list_is_out_and_exits_for_a_monitor
  left_to_trust: A monitor on `status`
- hazard: A faulty extract gives a wrong list
  control: Loads and checks refuse it
  tests:
    - features/checks/test_faults.py
    - sources/test_loads.py
    - sources/test_guards.py
  left_to_trust: Who may waive a check
- hazard: Local codes or dates are misread
  control: Unmapped codes are counted. Month-first dates, rounded ids and false stamps are refused
  tests:
    - sources/test_mappings.py
    - sources/test_real_exports.py
  left_to_trust: Checking the mapping
- hazard: A list is half written
  control: One transaction
  tests:
    - test_after_any_kills_the_next_run_gives_the_undisturbed_result
- hazard: A family is contacted about someone who has died
  control: They are not listed, and leave `risk.current_list` when the death is loaded. That load alerts
  tests:
    - test_a_death_leaves_the_current_list_at_once_and_republishing_tells_the_team
  left_to_trust: Republishing on that alert
- hazard: One patient's score is put on another
  control: Ids stay text. One row id for two patients is refused. Merges are followed
  tests:
    - test_the_next_week_follows_merges_renamed_teams_and_deaths
  left_to_trust: Right merges in the record system
- hazard: A back-test is optimistic
  control: Nothing, and no edit, is used before it was known
  tests:
    - features/test_no_hindsight.py
    - features/test_edited_records.py
  left_to_trust: Supplying `recorded_at`, and earlier versions
- hazard: A worse model takes over
  control: A gate, and once live a named person
  tests:
    - test_once_live_nothing_is_guessed_and_only_a_person_promotes
  left_to_trust: Reading the comparison
- hazard: The model drifts
  control: Each list is judged, with warnings
  tests:
    - test_the_weekly_run_warns_of_drift
  left_to_trust: Acting on them
- hazard: Some groups are served worse
  control: Results by subgroup, before and after go-live
  tests:
    - reports/test_tables.py
  left_to_trust: Reading them
- hazard: A quote misleads, or exposes a restricted note
  control: Quoting is off by default, faithful to the model, and skips restricted notes
  tests:
    - test_quotes_come_from_the_patients_own_open_notes_and_go_with_them
  left_to_trust: Marking notes restricted
- hazard: A team sees another's patients, or a list in shadow
  control: Row-level security, and a folder for each team
  tests:
    - test_teams_get_nothing_in_shadow_and_only_their_own_once_live
  left_to_trust: Access to the delivery folders
- hazard: A suggested diagnosis is taken as made
  control: It has its own table and grant, and changes no record
  tests:
    - test_the_audit_finds_a_missing_code_and_one_with_no_support
  left_to_trust: A clinician's review
- hazard: Patient data reaches a log or an outside host
  control: Messages hold none
  tests:
    - test_an_extract_in_the_inbox_leads_to_a_list_and_a_failure_to_an_alert
  left_to_trust: Encrypted disks
- hazard: Someone opens the web app who should not
  control: Named accounts with no default password, or the trust's own sign-in. Sign-ins expire, and failed ones are
    throttled
  tests:
    - test_every_route_as_every_role_and_signed_out
    - test_sign_ins_expire_and_failed_ones_are_throttled
  left_to_trust: Removing leavers' accounts, and the TLS proxy
- hazard: Staff see a patient who is not theirs, or a list in shadow
  control: Postgres gives each session only its own patients. Each page that shows patients is logged
  tests:
    - test_postgres_gives_a_session_only_its_own_patients
    - test_shadow_and_pause_hold_in_the_app
  left_to_trust: Reading the access log
- hazard: A team works from last week's page in the web app
  control: A week that is over is marked on every page. A withdrawn list is not replaced by an older one
  tests:
    - test_a_stale_week_says_so_on_every_page
    - test_shadow_and_pause_hold_in_the_app
- hazard: A team visits someone who is in hospital
  control: Any open stay is marked, planned or not, and a load in mid-week updates the web app
  tests:
    - test_a_load_in_mid_week_reaches_the_pages
  left_to_trust: Loading often enough
- hazard: One person's review overwrites another's
  control: No version is changed or lost, and two written at once both show
  tests:
    - test_two_people_reviewing_at_once_lose_nothing
- hazard: A decision is made and never carried out
  control: The weekly meeting shows each review that has no outcome, for 12 weeks or until the patient leaves the team
  tests:
    - test_a_review_has_two_stages_and_follows_the_patient
  left_to_trust: Putting decisions in the patient's record too
