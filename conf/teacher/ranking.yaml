_target_: teachers.ranking.Ranking
signals: ${views.signals.signals}

# What raters reward, by kind of task. The labels decide which kind applies.
rubrics:
  development: {amount: 5, vocabulary: 2, rare_words: 1, long_words: 0.5, sentences: 1, commas: 0.5, spelling: 0.3, fluency: 0.3, focus: 0.5}
  source: {words: 3, amount: 1, long_words: 1, rare_words: 1, key_words: 1.5, key_phrases: 2, focus: 0.5}
  craft: {amount: 2, vocabulary: 3, rare_words: 0.5, long_words: 0.5, sentences: 1, commas: 0.5, spelling: 1, fluency: 1, capitals: 0.6, sentence_control: 0.7, focus: 0.5}
  language: {vocabulary: 3, spelling: 2, fluency: 2.5, capitals: 1.2, sentence_control: 1.5, focus: 0.5}
  facts: {words: 2, rare_words: 2, sentences: 1, key_words: 1, key_phrases: 1, focus: 2}
smoothing: 0.3 # the share of the ranking that comes from essays with like content
correct: true # let the labels move the weights

# The cohort's median length sets what to expect before any label. For paragraphs and essays, the scores'
# mean, mean_sd and spread are the ones that scripts/benchmarks/measure_accuracy.py fits and prints.
genres:
  short_answers:
    from_words: 0
    rubrics: {facts: 1}
    scores: {mean: 0.4, mean_sd: 0.25, spread: 0.27, spread_log_sd: 0.25, rho: 0.6, rho_logit_sd: 0.5}
    correction: {slope: 0.1, signals: 0.02, content: 0.8}
  paragraphs:
    from_words: 70
    rubrics: {source: 0.6, development: 0.25, craft: 0.1, language: 0.05}
    scores: {mean: 0.561, mean_sd: 0.092, spread: 0.199, spread_log_sd: 0.15, rho: 0.78, rho_logit_sd: 0.4}
    correction: {slope: 0.1, signals: 0.02, content: 0.15}
  essays:
    from_words: 250
    rubrics: {development: 0.35, craft: 0.3, language: 0.3, source: 0.05}
    scores: {mean: 0.561, mean_sd: 0.092, spread: 0.130, spread_log_sd: 0.2, rho: 0.76, rho_logit_sd: 0.4}
    correction: {slope: 0.1, signals: 0.02, content: 0.07}
