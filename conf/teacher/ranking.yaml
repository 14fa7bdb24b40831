_target_: teachers.ranking.Ranking
signals: ${views.signals.signals}
leading_signals:
  language_model: [logit, margin, style]
  meaning: [typical]
  key: [coverage, overlap, similar, entailed, best_entailed, consistent]
stand_ins: # for a method without the pretrained models
  typical: [key_words]
  logit: [spelling, fluency]
  margin: [fluency, capitals, sentence_control]
  style: [vocabulary, spelling]

# What raters reward, by kind of rubric. The labels decide which kind applies.
# scripts/benchmarks/fit_priors.py fits these, and the mean and spread of paragraphs and essays below.
rubrics:
  development: {vocabulary: 2.4, amount: 2.3, sentences: 1.7, words: 1.6, style: 1.3, rare_words: 0.3, commas: 0.3, focus: 0.2}
  source: {words: 2.3, amount: 2.1, key_phrases: 2.1, long_words: 1.6, key_words: 1.6, sentences: 0.2, sentence_control: 0.1, style: 0.1}
  craft: {amount: 3.2, words: 2.7, logit: 2.5, style: 1.3, vocabulary: 0.2, spelling: 0.1}
  language: {vocabulary: 2.5, logit: 2.1, style: 2, margin: 1.8, capitals: 0.9, spelling: 0.2, fluency: 0.2, long_words: 0.1, sentence_control: 0.1}
  facts: {words: 2.7, focus: 2.3, typical: 2, key_phrases: 1.2, rare_words: 1.1, key_words: 0.6, commas: 0.1, sentence_control: 0.1, style: 0.1}
  key: {overlap: 2.6, consistent: 1.1, similar: 0.9, entailed: 0.8, best_entailed: 0.5, key_phrases: 0.8, typical: 0.3, words: 0.4, key_words: 0.2, focus: 0.2}
rewards: [] # what the rubric rewards, as kinds or in the words below, which are also looked for in a trait's name
hints:
  development: [ideas, content, elaboration, organization, organisation, argument, length]
  source: [evidence, content, adherence, comprehension, analysis, relevance]
  craft: [style, voice, vocabulary, word, cohesion, coherence, fluency, conventions]
  language: [grammar, syntax, conventions, mechanics, spelling, punctuation, accuracy, usage, phraseology, proficiency, vocabulary, cohesion, fluency]
  facts: [knowledge, correctness]
smoothing: 0.8 # the share of the ranking that comes from an essay's neighbours in the kNN graph
correct: true # let the labels move the weights
never_negative: [spelling, capitals, sentence_control, fluency, logit, margin, style, consistent] # errors never earn marks
check_direction: true # stop if the human scores fall as the writing gets better

# What to expect before any label. Between two of these median lengths, every number is interpolated.
genres:
  short_answers:
    words: 45
    rubrics: {facts: 1}
    scores: {mean: 0.45, mean_sd: 0.33, spread: 0.135, least_spread: 0.75, spread_log_sd: 0.25, rho: 0.55, rho_logit_sd: 0.5}
    content_weights: {language_model: 0.4, meaning: 0.3, key: 0.5}
    outside: 0.65
    skew: 0.1
    correction: {slope: 0.02, signals: 0.02, content: 1.2}
    learning: {room: 1.3, half: 60}
  paragraphs:
    words: 90
    rubrics: {source: 0.41, development: 0.35, craft: 0.17, language: 0.07}
    scores: {mean: 0.554, mean_sd: 0.08, spread: 0.129, least_spread: 0.8, spread_log_sd: 0.2, rho: 0.78, rho_logit_sd: 0.35}
    content_weights: {language_model: 0.4, meaning: 0.4, key: 0.5}
    outside: 0.25
    skew: 0.2
    correction: {slope: 0.03, signals: 0.02, content: 0.18}
    learning: {room: 0.3, half: 30}
  essays:
    words: 300
    rubrics: {source: 0.05, development: 0.35, craft: 0.3, language: 0.3}
    scores: {mean: 0.554, mean_sd: 0.08, spread: 0.129, least_spread: 0.8, spread_log_sd: 0.2, rho: 0.78, rho_logit_sd: 0.35}
    content_weights: {language_model: 0.4, meaning: 0, key: 0.3}
    outside: 0.2
    skew: 0.2
    correction: {slope: 0.03, signals: 0.02, content: 0.15}
    learning: {room: 0.3, half: 30}

with_key:
  genre:
    words: 150
    rubrics: {key: 1}
    scores: {mean: 0.47, mean_sd: 0.3, least_mean_sd: 0.4, spread: 0.24, least_spread: 0.35, spread_log_sd: 0.25, rho: 0.63, rho_logit_sd: 0.35}
    content_weights: {language_model: 0.3, meaning: 1, key: 0.25}
    outside: 0.45
    skew: 0
    correction: {slope: 0.02, signals: 0.02, content: 0.7}
    learning: {room: 1.0, half: 60}
  trust: 0.5
  smoothing: 0.1
  usual_coverage: 0.44
  by_coverage: 1.5

# What is taken over from a history, and from the other small questions of a file.
transfer: {signals: 0.015, key: 0.07, level: 0.3, noise: 0.5, most_labels: 200, peers: 0.7, level_by_key: 0.5}
outside_alone: false
