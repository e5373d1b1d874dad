# Sentences that follow the hidden diagnosis group: one template a line.
# A patient keeps one history and one medication sentence, and some of each name no condition.
history:
  organic: |
    [known|has a diagnosis of|living with] [Alzheimer's disease|vascular dementia|mixed dementia|mild cognitive impairment]
    [gradual|stepwise] decline in memory over <few> years[, seen in memory clinic|, scan showed atrophy|]
    [needs|has] carers [twice a day|each morning] since [a stroke|a fall|a spell of delirium]
  substance: |
    [long|] history of [alcohol dependence|harmful drinking|<drug> use|polysubstance misuse]
    [<few> previous detoxes|has been through rehab|known to the drug and alcohol service]
    [lost|gave up] @his [job|tenancy|driving licence] through [drink|using]
  psychotic: |
    [known|has a diagnosis of|history of] [paranoid schizophrenia|schizoaffective disorder|psychosis|delusional disorder]
    first [psychotic episode|became unwell with voices] [at university|in early adulthood|after heavy cannabis use]
    [tends to|has been known to] become [suspicious|isolated] and stop treatment when unwell
  bipolar: |
    [known|has a diagnosis of|history of] [bipolar affective disorder|bipolar disorder|BPAD|manic depression]
    [previous|past] [manic|hypomanic] episodes [with overspending|followed by long lows]
    [highs and lows|marked mood swings lasting weeks] since @his [teens|first job]
  depression: |
    [history of|known|treated for] [recurrent depression|depressive disorder|severe depression|low mood]
    first became [low|depressed] after [a bereavement|redundancy|a separation]
    has tried <few> antidepressants [through the GP|with partial benefit]
  anxiety: |
    [history of|known|treated for] [generalised anxiety|panic disorder|PTSD|OCD|social anxiety|an adjustment disorder]
    [has always been|describes being] "a worrier"[, had CBT in the past|]
    difficulties began after [an assault|a road accident|a house fire|a stressful year]
  eating: |
    [history of|known|has a diagnosis of] [anorexia nervosa|bulimia|an eating disorder]
    [dieting|concern about weight and shape] [since school|from early teens], [known to the dietitian|previous day programme]
  personality: |
    [known|has a diagnosis of|traits of] [EUPD|emotionally unstable personality disorder|borderline personality disorder|a mixed personality disorder]
    [longstanding|lifelong] difficulties with [relationships|managing emotions|impulsivity][, time in care as a child|]
    history of [complex trauma|childhood adversity] and repeated self-harm
  learning_disability: |
    has a [mild|moderate] [learning|intellectual] disability[, lives in supported housing|]
    [went to a special school|needs help with reading and money][, has a hospital passport|]
  developmental: |
    [is autistic|has a diagnosis of autism|has Asperger's syndrome|is on the autism spectrum]
    [late to talk|few friends at school], [lifelong need for routine|assessed as a child]
  childhood_onset: |
    [diagnosis of|treated for|history of] [ADHD|hyperkinetic disorder|conduct problems|tics] [in childhood|since primary school]
    [excluded from school|known to children's services] for [disruptive behaviour|restlessness and fighting]

medication:
  organic: |
    [on|prescribed|takes] [donepezil 10mg|memantine 20mg|a rivastigmine patch][, from a blister pack|]
    medication [prompted|given] by carers[, includes <antidepressant>|]
  substance: |
    [on|prescribed|takes] [methadone 50ml|buprenorphine 8mg|acamprosate|thiamine][ daily|, supervised|]
    [on|prescribed] <antidepressant> [from GP|daily]
  psychotic: |
    [on|prescribed|takes] <antipsychotic> [at night|daily][, with procyclidine|]
    [on|maintained on] [clozapine with regular bloods|a paliperidone depot|a zuclopenthixol depot|a monthly injection]
  bipolar: |
    [on|prescribed|takes] [lithium 800mg at night|lamotrigine 200mg|lithium, levels monitored]
    [on|prescribed] <antipsychotic> [as a mood stabiliser|at night]
  depression: |
    [on|prescribed|takes] <antidepressant> [daily|in the morning|from GP]
    current medication: <antidepressant>[, zopiclone as required|, augmented with quetiapine|]
  anxiety: |
    [on|prescribed|takes] <antidepressant> [daily|and propranolol as required]
    [on|prescribed] [pregabalin twice a day|diazepam 2mg as required|no regular medication]
  eating: |
    [on|prescribed] [fluoxetine 60mg|vitamin and calcium supplements|supplement drinks twice a day]
  personality: |
    [on|prescribed|takes] [<antidepressant>|quetiapine 50mg] [and promethazine as required|on a weekly prescription]
    no regular medication, [therapy is the main treatment|on the list for DBT]
  learning_disability: |
    staff [give|look after] @his medication, [risperidone 1mg|<antidepressant>|carbamazepine]
  developmental: |
    [on|prescribed] [melatonin at night|<antidepressant>|no regular medication]
  childhood_onset: |
    [on|prescribed|takes] [methylphenidate 36mg|lisdexamfetamine 50mg|atomoxetine 80mg] [each morning|under shared care]

symptoms:
  organic_quiet: |
    [short-term memory|recall] [poor but no worse|much the same], [repeats questions|relies on a calendar]
    [pleasantly muddled|some word-finding difficulty], [scored|MoCA] [17|19|21|23]/30
    <no_sign> [wandering|falls|night-time confusion] <lately>
    [manages|copes with] [washing and dressing|meals] with prompting
  organic_active: |
    [more confused|disoriented|increasingly forgetful] <lately>[, worse in the evening|, ?infection]
    [found wandering|left the gas on|got lost near home] [at night|on <day>]
    [did not recognise|accused|hit out at] @his <relative> [during personal care|over missing belongings|]
  substance_quiet: |
    [abstinent|dry|not using] for <few> [weeks|months], [cravings manageable|attending meetings]
    [has cut down|keeping a diary of] @his [drinking|<drug> use], [about 14 units a week|weekends only]
    [urine screen|breathalyser] [negative|clear], <no_sign> [withdrawal|intoxication]
    [sees|working with] @his recovery worker on [triggers|relapse prevention]
  substance_active: |
    [drinking|back on] [a bottle of spirits|strong cider|20+ units] [daily|from waking]
    [using|has relapsed on|spending everything on] <drug> [and <drug>|<lately>]
    [smelt of alcohol|intoxicated|sweating and tremulous|slurring], [withdrawal likely|minimises use]
  psychotic_quiet: |
    voices [still there but quieter|in the background|easier to ignore][, not commanding|]
    [not responding to|<no_sign> responding to] unseen stimuli, [thoughts ordered|no delusions elicited]
    [negative symptoms|blunted affect|low drive] [persist|unchanged|as before]
    [some residual|longstanding] [suspiciousness|unusual beliefs], [not acting on this|able to question them]
  psychotic_active: |
    [hearing voices|auditory hallucinations] [louder|more hostile|telling @him what to do] <lately>
    [believes|is convinced] [the neighbours are spying on @him|@his food is poisoned|@he is being followed|the TV is sending messages]
    [thought disordered|muttering and distracted|paranoid and perplexed][, has covered the windows|]
  bipolar_quiet: |
    <no_sign> [elation|hypomania|pressure of speech|overspending] [<lately>|]
    [keeping|completes] a mood diary, [no big swings|mostly level]
    [protecting|careful about] @his [sleep|routine] to avoid going high
  bipolar_active: |
    [elated|overactive|disinhibited|irritable and expansive], [speech pressured|flight of ideas|hard to interrupt]
    [spending heavily|full of grand schemes|needs no sleep] <lately>
    [has crashed|swung down] into [a low|depression] after [a high spell|weeks of overactivity]
  depression_quiet: |
    [depressive symptoms|low mood] [lifting|mild|in partial remission], PHQ-9 [5|7|9|11]
    [getting some|beginning to find] [pleasure|enjoyment] in things[ again|]
    [working on|continuing] [behavioural activation|activity scheduling|self-critical thoughts]
    [mornings still slow|some guilt remains] but [gets up and dressed|less tearful]
  depression_active: |
    [anhedonia|no pleasure in anything], [early morning waking|staying in bed all day]
    [feels worthless|ruminating on past failures|consumed by guilt][, PHQ-9 [19|22|25]|]
    [slowed|flat and monotone|profoundly depressed], [long pauses|cried throughout]
  anxiety_quiet: |
    [anxiety|worry] [manageable|present but contained], GAD-7 [5|7|9]
    [practising|making progress with] [graded exposure|grounding|relaxation][, managed the bus|, went to the shops|]
    [fewer|only occasional|no] [panic attacks|nightmares|checking rituals] <lately>
  anxiety_active: |
    [panic attacks|flashbacks|nightmares] [daily|most nights|much worse][, with palpitations|]
    [constantly on edge|hypervigilant|shaking], [too frightened to go out|seeking reassurance repeatedly]
    [checking|washing|worrying] for [hours|most of the day]
  eating_quiet: |
    [weight stable|BMI [18|18.5|19.4]], [following|mostly keeping to] @his meal plan
    <denies> [purging|laxative use|bingeing], body image [still difficult|less of a focus]
  eating_active: |
    [restricting|bingeing and vomiting|over-exercising] <lately>, [weight falling|potassium low|dizzy on standing]
    [intense fear of weight gain|refused to be weighed|counting every calorie][, BMI [14.5|15|16]|]
  personality_quiet: |
    using [DBT|distress tolerance|mindfulness] skills [when urges come|with some success]
    [emotions|relationships] [less stormy|still intense but manageable], no self-harm for <few> weeks
    [chronic|familiar] feelings of emptiness, [at baseline|talked these through]
  personality_active: |
    [emotionally dysregulated|swinging between anger and despair] after [feeling rejected|a row with @his <relative>]
    [cutting|self-harm|impulsive behaviour] [has escalated|more frequent] <lately>
    feels [abandoned|let down] by [services|everyone][, dissociating at times|]
  learning_disability_quiet: |
    [easy read|picture-based] information used, [support staff present|understanding checked]
    [enjoys|attending] the day centre, [behaviour support plan working|no incidents]
  learning_disability_active: |
    [support staff|carers] report [more challenging behaviour|hitting out|head banging] <lately>
    [unable to say what is wrong|refusing the day centre], [placement at risk|?in pain]
  developmental_quiet: |
    [prefers|asked for] [written information|a quiet room|the same time each visit], [takes things literally|little eye contact as usual]
    [routine|special interests] [keeping @him steady|talked about in detail]
  developmental_active: |
    [meltdowns|shutdowns] [more frequent|daily] since [a change of routine|<stressor>]
    [sensory overload|distressed by noise and light], [rocking|not speaking]
  childhood_onset_quiet: |
    [attention|organisation] [better with lists and alarms|improved], [still fidgety|loses things]
    [less impulsive|temper under better control] at [work|college|home]
  childhood_onset_active: |
    [very restless|cannot sit still or focus|highly distractible], [interrupting|jumping between topics]
    [impulsive|angry] outbursts <lately>, [in trouble at work|damaged property]
