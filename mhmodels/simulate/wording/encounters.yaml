# Sentences that say nothing of how the patient is: one template a line.
opening:
  face_to_face: |
    [seen|met with @him|visited] <place> [as planned|today|at <clock>|this week|]
    home visit [completed|carried out|today] [with a student nurse|with the <staff>|alone|]
    <who> [attended|came to|arrived for] @his appointment [on time|a little late|with @his <relative>|alone]
    [face to face|1:1|one to one] [contact|session|meeting] <place>, [about|approx|] [20|30|45|50] minutes
    [joint visit|seen jointly] with the <staff>[, <relative> also present|]
  video: |
    [video|online|remote] [appointment|consultation|session] [today|at <clock>], [identity confirmed|connection poor at times|camera on]
    seen by video link [at @his request|as agreed|from home]
  telephone: |
    telephone call [to|from|with] [patient|client|service user] [at <clock>|today|]
    [rang|phoned|called] @him [to check in|as agreed|to follow up|back after a message was left]
    spoke [briefly|at length|] [by phone|on the duty line|on @his mobile]
  group: |
    [attended|took part in|joined] the [coping skills|recovery|wellbeing|walking|psychoeducation] group
    group session [2|3|4|5|6] of [8|10|12], [topic was|focus on] [sleep|problem solving|relapse signs|assertiveness]
  carer: |
    [telephone call from|spoke to|met with|message from] @his <relative>, who gave the following account
    [collateral|update|information] from <relative>[, consent to share is on file|]
  review: |
    [care plan|CPA|medical|six-monthly|outpatient] review [held|completed] <place> with the <doctor>
    review meeting, present: patient, <staff>, <doctor>[, <relative>|]
    Dear Doctor, I [reviewed|saw] your patient <place> [today|on <day>]
  dna: |
    <who> did not attend [today's|the planned|@his <clock>] appointment[, no message received|, reason not known|]
    [no answer|no reply|nobody in] at home visit, [card left|note put through the door|curtains closed]
    [tried|rang] [twice|@his mobile|both numbers] for our appointment, [went to voicemail|no answer|phone switched off]
    DNA[, letter sent|, will rebook|]
  admin: |
    [admin|administrative] [entry|note][ only|, patient not seen]
    [referral|letter|email|paperwork] [received|screened|logged] [today|by the duty worker|at the allocation meeting]
    [case|referral] discussed with the [multidisciplinary team|<doctor>|team manager]
  crisis_assessment: |
    [urgent|crisis|emergency] assessment [in the emergency department|at home|at the place of safety|by telephone]
    [brought in by|referred by|seen at the request of] [police|ambulance crew|@his GP|@his <relative>|the <staff>] [following concerns for @his safety|in a distressed state|out of hours]
    <who> [rang the crisis line|self-presented|walked in] [asking for help|unable to cope|after <stressor>]
  home_treatment: |
    home treatment team [visit|contact|review][, two staff| today|, medication delivered]
    seen by the crisis team <place> [for monitoring|for daily support|]
    [crisis|duty] follow up [call|visit] [completed|made]
  ward: |
    [day|night|late|early] shift [entry|summary], nursed on [general|15 minute|hourly|one to one] observations
    ward round with the <doctor>[, leave discussed|, <relative> attended|]
    [1:1|named nurse session|protected time] on the ward

admin:
  any: |
    [letter|summary|copy of care plan] [sent|posted|emailed] to [GP|patient|the referrer|housing]
    [new|further|another] appointment [offered|booked|to be sent] for [<day>|next week|<few> weeks' time]
    [address|phone number|next of kin|GP details] [checked|updated|confirmed] on the system
    [left a|sent a] [voicemail|text message|text reminder] with the team's number
    [allocated to|passed to|awaiting allocation of] a <staff>
    [supporting letter|form|report] for [benefits|housing|a bus pass|@his employer] [completed|requested|signed]
    repeat prescription [requested|sent to pharmacy|ready for collection]
    [blood results|ECG|old notes|discharge summary] [requested|received|uploaded|chased]
    [interpreter|transport|room] [booked|not needed|to be arranged] for next time
    <staff> is on leave until <day>, [duty|a colleague] to cover
    [placed on|remains on|moved up] the waiting list for [psychology|a medical review|a support worker]
    no change to [care plan|risk assessment|cluster] [at this time|today|]

background:
  any: |
    family history of <condition> [in @his|on the side of @his|affecting @his] <kin>
    @his <kin> [had|was treated for|was in hospital with|is thought to have had] <condition>
    no [known|reported|] family history of [<condition>|mental illness|suicide]
    @his <kin> [died by suicide|took an overdose|had a breakdown] [many years ago|when @he was a child]
    <no_sign> <symptom> [or <symptom>|today|at interview|]
    <denies> <symptom> [or <symptom>|now or in the past|when asked directly]
    [perception|thought content]: [<denies> hearing voices|not responding to unseen stimuli|no paranoia or delusions elicited]
    [screened for|asked about] <symptom>, [none elicited|not present|nothing of note]
    [past|previous] [overdose|self-harm|suicide attempt] [in @his teens|years ago|is on record], [nothing since|details unclear]
    [talked|spoke] about [@his <relative>|the news|television|the weather|@his pets|a family wedding] for [a while|some time|part of the session]
    [went through|looked at|helped with] [some post|a benefits form|@his budget|a housing application] [together|]
    [physical health|medical history]: <illness>[, managed by GP|, under review| and <illness>]
    blood pressure [118/76|124/82|132/85|141/90|110/70], pulse [64|72|78|84|91][, weight recorded|]
    [annual physical health check|routine bloods|ECG|flu jab] [is due|done last month|offered|up to date]
    [no known drug allergies|allergic to penicillin|allergies checked]
    [smoking|diet|exercise|sleep hygiene] [discussed|advice given], [leaflet provided|will think about it|not interested at present]
    [born and brought up locally|moved to the area as a child|grew up with <few> siblings], [left school at 16|went to college|describes childhood as "ordinary"]
    [used to work|has worked|once had a job] in [a warehouse|retail|care|catering|an office|construction]
    [receives|has applied for|is waiting to hear about] [universal credit|PIP|housing benefit|a carer's assessment]
    [oriented to|aware of] time, place and person[, cognition not formally tested|]
    [has|was judged to have] capacity to [make decisions about|consent to] @his [care|treatment]
    [no safeguarding concerns|no children in the household|safeguarding considered, no action needed]
    [reviewed|went over] @his early warning signs, which [include|in the past have been] [poor sleep|withdrawing|stopping medication|irritability] and [drinking more|feeling hopeless|not eating|suspiciousness]
    [asked about|wanted to know about] [side effects|driving|returning to work|travel insurance|peer support], [information given|will find out]
    @his <relative> [has been unwell with|is being treated for|is worried about their own] [<illness>|<condition>]

closing:
  any: |
    [crisis|out of hours|helpline] numbers [given|provided|reiterated], [aware of how to seek help|knows to call if things get worse]
    advised to [attend the emergency department|ring 999|contact the crisis line] if [feeling unsafe|suicidal|in crisis]
    confidentiality and its limits [explained|discussed][, consent to share with GP|]
    risk assessment and care plan [reviewed|remain current|to be updated]
    [entry|note] [made|written|completed] by <staff>[, countersigned|, in retrospect|]
    [lone working|infection control] procedure followed
    this entry should be read with the [current risk assessment|most recent care plan], which covers suicide, self-harm, neglect and harm to others
    <who> [agreed with|is aware of|was given a copy of] the [plan|above]
    [cc|copy to|will update] [GP|<staff>|<doctor>]
