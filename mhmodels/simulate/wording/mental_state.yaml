# Sentences that follow how unwell the patient seems, whatever the diagnosis: one template a line.
# The levels share their vocabulary on purpose: the same words are affirmed, negated or put in the past.
state:
  well: |
    <seems> [well kempt|neatly dressed|relaxed|bright|calm and settled] [with good eye contact|and easy to talk to|]
    [speech|conversation] [normal in rate, tone and volume|coherent and relevant|spontaneous]
    mood [euthymic|stable|good|"fine"|"not bad at all"|rated [6|7|8]/10][, affect reactive|]
    [sleeping|sleep is] [well|fine|better|much improved], [about|around|] [7|8|seven] hours [a night|most nights]
    [no longer|not] [waking early|lying awake|having trouble sleeping] [<lately>|]
    [appetite|eating and drinking] [good|normal|fine][, cooking proper meals|]
    <denies> [suicidal ideation|thoughts of self-harm|thoughts of ending @his life][, plans or intent|]
    <no_sign> [relapse|self-neglect|agitation|deterioration|distress] [today|<lately>|]
    [taking|concordant with|managing] @his medication [as prescribed|without problems|every day][, no side effects|]
    has not [missed any doses|needed as required medication|had to call the crisis line] <lately>
    [enjoying|keeping up with|has gone back to|getting a lot from] <activity> [and <activity>|<lately>|]
    [good|regular|plenty of] [support from|contact with] @his <relative>
    [looking forward to|making plans for|saving for] [a holiday|a new job|a family visit|moving house]
    <says> @he [is coping|has coped|is dealing] [well|better than expected] with <stressor>
    [flat|home|room] [clean and tidy|in good order|warm, food in the fridge]
    insight [good|intact], [recognises|can name] @his [triggers|warning signs]
    risk [to self and others|] [low|currently low|unchanged and low][, protective factors in place|]
    [says|said] "[I feel like myself again|things are ticking along|I'm in a good place|can't complain]"
    [was|felt] [hopeless|suicidal|very unwell|unable to cope] [last year|in the past|at @his worst] but [not now|this has lifted]
    [engaged|talked] [well|openly|warmly] [throughout|today], rapport [good|easily established]
    [<relative>|family] [has no concerns|feels @he is doing well|has noticed an improvement]
    [energy|concentration|motivation] [good|back to normal|improving]
  strained: |
    <seems> [tired|a bit flat|tense|preoccupied|quieter than usual] [but engaged|today|at first]
    mood [up and down|"so-so"|a little low|variable|rated [4|5]/10] <lately>
    [sleep|sleeping] [broken|unsettled|not great|patchy] <lately>, [about|maybe] [5|6|five] hours
    [taking longer to get|finding it hard to get] [to sleep|going in the mornings|out of the house]
    appetite [reduced|variable|a bit off][, skipping breakfast|]
    [worried|stressed|upset|bothered] [about|by] <stressor> [and <stressor>|<lately>|]
    [fleeting|occasional|passing] [thoughts of self-harm|suicidal ideation|dark thoughts], [no plans or intent|able to dismiss them]
    <denies> [suicidal ideation|any intent to self-harm] [though|but] [feels fed up|admits to feeling worn down]
    [missed|forgot|skipped] @his medication [once or twice|on <few> days|over the weekend]
    [unsure|has doubts] [whether the medication is helping|about staying on the tablets][, complains of side effects|]
    [has not been to|has cut back on|lost some interest in] <activity> <lately>
    [some friction|an argument|tension] with @his <relative> [<lately>|about money|at home]
    [seeing less of|not replying to] [friends|family|@his <relative>]
    [drinking|smoking] [a little more|more than usual] [to unwind|in the evenings]
    [flat|home] [a little untidy|less tidy than usual], [washing up left|some post unopened]
    [says|said] "[it's all a bit much|I'm just about managing|I've been better|just tired, that's all]"
    [more irritable|more snappy|less patient] [than usual|with people] <lately>
    risk [low to moderate|low at present but to be watched|not significantly changed]
    [using|trying] [distraction|breathing exercises|@his coping strategies] with [some|mixed] [effect|success]
    [concentration|energy|motivation] [not as good|dipping|lower than it was]
  unwell: |
    <seems> [unkempt|dishevelled|agitated|withdrawn|guarded|tearful|exhausted] [with poor eye contact|and hard to engage|throughout]
    mood [very low|labile|worse|"awful"|rated [2|3]/10] <lately>
    [barely|hardly|not] sleeping, [2|3|two or three] hours [at most|a night][, up pacing|]
    [has been|is] awake [most of the night|until dawn|all hours] <lately>
    [not eating properly|missing meals|little food in the house][, clothes looser|]
    [increasing|more frequent|daily|intrusive] [suicidal ideation|thoughts of self-harm][, no fixed plan|, harder to resist|]
    <denies> suicidal ideation but [I was not reassured|was evasive|would not elaborate]
    has [stopped|not been taking|been refusing] @his medication [for <few> days|for <few> weeks|<lately>]
    [prescription|medication] [not collected|found unopened|has run out]
    [no longer|not] [going out|answering the door|picking up the phone|going to work] <lately>
    @his <relative> [is very worried|has raised concerns|has noticed a change], [says this is how it started last time|feels @he is slipping]
    [overwhelmed by|cannot stop thinking about|not coping with] <stressor>
    [flat|home] [in a poor state|neglected|cluttered and dark], [rubbish piling up|curtains drawn]
    [early warning signs|relapse indicators] [present|are evident|noted], [mental state deteriorating|a clear change from baseline]
    insight [limited|poor|slipping], [does not think anything is wrong|reluctant to accept help]
    [says|said] "[I can't go on like this|what's the point|leave me alone|nobody can help]"
    risk [moderate|increased|raised] [in view of the above|at present|and rising]
    [feels|describes feeling] [hopeless|trapped|a burden|out of control] <lately>
    [not|no longer] [doing well|settled|coping|able to use @his coping strategies]
    [ended|cut short|walked out of] the [conversation|session] [early|abruptly]
  crisis: |
    <seems> [acutely distressed|highly agitated|mute and withdrawn|chaotic|extremely unwell] [on arrival|throughout|]
    [active|persistent|strong] suicidal ideation [with a plan|with intent|and cannot guarantee @his safety]
    [took an overdose|self-harmed|was found in a dangerous situation] [last night|yesterday|earlier today][, medically cleared|, treated in the emergency department|]
    has not [slept|eaten|washed] for <few> [days|days now]
    [no|without any] medication for <few> weeks[, refusing all treatment|]
    [police|ambulance|neighbours] [called|involved|attended] [overnight|after a disturbance|because of concerns]
    @his <relative> [can no longer cope|is frightened for @him|cannot keep @him safe]
    [unable to|could not] [identify any protective factors|take part in safety planning|hold a conversation]
    [shouting|pacing|sobbing|banging on doors], [needed a lot of reassurance|de-escalation used|as required medication given]
    insight [absent|very poor], [capacity in doubt|does not accept @he is unwell]
    risk [high|high and immediate|significant] [to self|of further harm|of self-neglect]
    [says|said] "[I don't want to be here|make it stop|I'm not safe|I've had enough]"
    [marked|rapid|severe] deterioration [in mental state|<lately>] [following <stressor>|with no clear trigger]
    [severe self-neglect|not drinking enough|has lost a lot of weight] [evident|reported|]
    [remains|still] [very unsettled|unpredictable|low and hopeless][, little change since yesterday|]

plan:
  well: |
    [plan:|agreed to] [continue as before|carry on with the current care plan], [see again|review] in [4|6|8|12] weeks
    [plan:|] no changes[ needed| to medication|], routine follow up
    [discussed|considering|working towards] [discharge to GP|less frequent visits|stepping down]
    next appointment [in a month|on <day>|to be sent by post]
  strained: |
    [plan:|agreed to] [monitor|keep an eye on] [sleep|mood|medication], see again in [2|3|two] weeks
    will [ring|check in with @him] [next week|on <day>] and [chase|help with] [housing|benefits|the prescription]
    [plan:|] continue [current care plan|as before], [coping strategies revisited|to call if needed]
    next appointment [in a fortnight|on <day>|brought forward slightly]
  unwell: |
    [plan:|agreed to] [increase contact|visit twice weekly|bring the review forward], [discuss at|take to] multidisciplinary team
    [urgent|early] medical review [requested|to be arranged] with the <doctor>
    [consider|low threshold for] referral to the home treatment team [if no better|if this continues]
    [safety|crisis] plan [revisited|updated], see again [on <day>|within the week]
  crisis: |
    [plan:|] [daily visits|intensive support|close observation] [to continue|for now], review [tomorrow|in 48 hours]
    [Mental Health Act assessment|admission|a bed] [discussed|being considered|requested]
    discussed with the [on-call <doctor>|shift lead], [medication to be supervised|means removed|family to stay with @him]
    [remain under|accepted by|handed over to] [acute care|the crisis team]
