seeds:
  - name: crisis_kinds
    description: Whether each kind of event counts as a crisis, and its severity when the extract gives none.
    config:
      column_types: {kind: text, is_crisis: boolean, severity: integer}
    columns:
      - name: kind
        data_tests: [unique]
      - name: severity
        data_tests:
          - between: {arguments: {low: 1, high: 3}}
  - name: wards
    description: Whether an unplanned stay on each type of ward counts as a crisis.
    config:
      column_types: {ward: text, is_crisis: boolean}
    columns:
      - name: ward
        data_tests: [unique]
  - name: honos_factors
    description: >
      The HoNOS items that make up each of the four factors of Speak and others. The grouping has not been checked
      against their paper.
    config:
      column_types: {factor: text, item: integer}
    data_tests:
      - unique: {name: no_item_twice_in_a_factor, arguments: {column_name: "factor || item"}}
    columns:
      - name: item
        data_tests:
          - between: {arguments: {low: 1, high: 12}}
  - name: diagnosis_groups
    description: The ranges of ICD-10 and ICD-9 codes in each diagnosis group. The grouping is model-labelled.
    config:
      column_types: {diagnosis_group: text, system: text, first_code: text, last_code: text}
    columns:
      - name: system
        data_tests:
          - accepted_values: {arguments: {values: [icd10, icd9]}}
  - name: note_groups
    description: >
      The ranges of codes in each of the note classifiers' eight groups. Of two ranges that hold a code, the longer
      code wins, and `other` loses a tie. The grouping is model-labelled.
    config:
      column_types: {diagnosis_group: text, system: text, first_code: text, last_code: text}
