# The hidden diagnosis groups. Every patient has one, whether or not it is ever coded.
#   by_age    relative frequency under 34, from 34 to 64, and from 65
#   female    relative frequency in women, where men have 1
#   frailty   added to the log odds of a crisis
#   admitted  multiplies the chance that an episode ends on a ward
#   need      added to the log intensity of community care
#   coded     the share of patients whose clinicians ever enter codes
#   risks     added to the log odds of a "yes" in a risk assessment
#   honos     added to the log odds of the emotional, personal, social and severe-disturbance scores
#   icd10     code:weight, where a bare code has weight 1
organic:
  by_age: [0.2, 1.2, 38]
  female: 1.1
  frailty: -0.2
  admitted: 1.2
  need: 0.0
  coded: 0.62
  risks: {self_neglect: 1.4, accident: 2.0, physical_health: 1.5, absconding: 1.0, from_others: 0.8, self_harm: -1.2}
  honos: [-0.4, 1.4, 0.2, 0.5]
  icd10: F00.0:2 F00.1:9 F00.2:5 F01.1:2 F01.9:5 F02.0:2 F02.3:2 F03:6 F04:2 F05.0:2 F05.1:2 F06.2 F06.3 F06.7:3 F07.0 F07.2 F09:2
  icd9: 290.0 290.40 294.10
substance:
  by_age: [10, 12, 2.5]
  female: 0.45
  frailty: 0.25
  admitted: 0.5
  need: -0.4
  coded: 0.30
  risks: {substance_misuse: 3.5, violence: 0.7, forensic: 1.0, accident: 1.0, physical_health: 0.8}
  honos: [0.0, 0.0, 1.0, 0.1]
  icd10: >-
    F10.0:2 F10.1:6 F10.2:12 F10.3:2 F11.1:2 F11.2:6 F12.1:5 F12.2:3 F12.5:2 F13.1 F13.2:2 F14.1:2 F14.2:2 F15.1:2 F15.5
    F16.1:2 F17.1 F17.2:3 F18.1:2 F19.1:3 F19.2:4 F19.5:2
  icd9: 303.90 304.00 305.20 291.81
psychotic:
  by_age: [16, 19, 10]
  female: 0.65
  frailty: 0.2
  admitted: 2.0
  need: 0.55
  coded: 0.69
  risks: {self_neglect: 1.0, violence: 1.0, forensic: 0.8, absconding: 1.0, substance_misuse: 0.5, from_others: 0.5}
  honos: [-0.2, 0.3, 0.5, 1.3]
  icd10: F20.0:34 F20.1:2 F20.3:2 F20.5:2 F20.9:9 F21:2 F22.0:6 F23.0:3 F23.1:2 F23.9:5 F24 F25.0:5 F25.1:4 F25.9:5 F28:2 F29:9
  icd9: 295.30 295.70 297.1 298.9
bipolar:
  by_age: [5, 8, 6]
  female: 1.2
  frailty: 0.1
  admitted: 1.7
  need: 0.25
  coded: 0.67
  risks: {suicide: 0.3, from_others: 0.6, accident: 0.6, absconding: 0.5}
  honos: [0.2, -0.1, 0.0, 0.7]
  icd10: F30.0 F30.1:2 F30.2:2 F31.0:4 F31.1:4 F31.2:5 F31.3:4 F31.4:2 F31.6:2 F31.7:5 F31.9:8 F34.0 F38.0
  icd9: 296.40 296.50 296.80
depression:
  by_age: [23, 27, 27]
  female: 1.2
  frailty: -0.25
  admitted: 0.7
  need: -0.2
  coded: 0.38
  risks: {suicide: 1.1, self_harm: 0.5, self_neglect: 0.5}
  honos: [0.8, 0.0, 0.0, -0.7]
  icd10: F32.0:4 F32.1:16 F32.2:9 F32.3:5 F32.9:8 F33.0:2 F33.1:9 F33.2:5 F33.3:2 F33.4:2 F34.1:3 F38.1 F39:2 F53.0:2
  icd9: 296.22 296.32 311
anxiety:
  by_age: [22, 21, 13]
  female: 1.25
  frailty: -0.35
  admitted: 0.35
  need: -0.35
  coded: 0.36
  risks: {suicide: 0.3, violence: -0.7, forensic: -0.7}
  honos: [0.7, -0.2, -0.3, -0.9]
  icd10: F40.0:2 F40.1:2 F41.0:4 F41.1:8 F41.2:12 F41.9:4 F42.0 F42.2:4 F43.0:4 F43.1:10 F43.2:13 F44.5:2 F44.9 F45.0:2 F45.2 F48.0 F48.1
  icd9: 300.02 300.3 309.81
eating:
  by_age: [3.2, 1.0, 0.3]
  female: 5
  frailty: 0.0
  admitted: 1.0
  need: 0.2
  coded: 0.51
  risks: {physical_health: 2.2, self_neglect: 1.0, self_harm: 0.8}
  honos: [0.6, 0.5, -0.3, -0.8]
  icd10: F50.0:9 F50.1:2 F50.2:6 F50.9:4 F51.0:2 F52.0 F54 F55 F59
  icd9: 307.1 307.51
personality:
  by_age: [12, 8, 1.5]
  female: 1.9
  frailty: 0.55
  admitted: 0.7
  need: 0.15
  coded: 0.51
  risks: {self_harm: 2.2, suicide: 1.1, substance_misuse: 0.6, from_others: 0.8, absconding: 0.5}
  honos: [0.9, -0.3, 0.5, 0.2]
  icd10: F60.0:2 F60.2:5 F60.3:32 F60.6:2 F60.7 F60.9:5 F61:3 F62.0:2 F63.0:2 F64.9 F65.9 F66.9 F68.1 F69:2
  icd9: 301.83 301.7
learning_disability:
  by_age: [1.6, 1.3, 0.5]
  female: 0.75
  frailty: 0.0
  admitted: 0.9
  need: 0.2
  coded: 0.51
  risks: {from_others: 1.8, violence: 0.8, accident: 1.0, self_neglect: 0.7}
  honos: [-0.2, 1.3, 0.4, 0.4]
  icd10: F70.0:5 F70.1:5 F71.0:2 F71.1:3 F72.1:2 F73.9 F78.9 F79.9:2
  icd9: "317 318.0"
developmental:
  by_age: [3.2, 0.9, 0.1]
  female: 0.5
  frailty: 0.0
  admitted: 0.6
  need: -0.1
  coded: 0.42
  risks: {self_harm: 0.7, from_others: 1.0}
  honos: [0.3, 0.2, 0.7, 0.0]
  icd10: F80.9 F81.0 F81.9 F82 F83 F84.0:7 F84.5:6 F84.9:2 F88 F89
  icd9: 299.00 299.80
childhood_onset:
  by_age: [3.6, 0.7, 0.05]
  female: 0.55
  frailty: -0.1
  admitted: 0.3
  need: -0.4
  coded: 0.42
  risks: {violence: 0.6, accident: 0.8, substance_misuse: 0.6, forensic: 0.5}
  honos: [0.0, -0.2, 0.4, 0.4]
  icd10: F90.0:10 F90.1:2 F91.3:2 F92.0 F93.9 F94.1 F95.2:2 F98.8:2
  icd9: 314.01 312.9
