# @package _global_
# The default's calibrated ranking, on keystroke features. Its weights were set without looking at any scores.
defaults:
  - /view@views.signals: keystrokes
  - /view@views.process: keystrokes
  - override /teacher: ranking
  - override /student: none

method:
  name: keystrokes
logs: ${oc.select:data.path,null}
codes:
  enabled: false # they read words
views:
  signals:
    features: [word_len_count, word_len_sum, word_len_mean, text_change_3_cnt, sent_count, keys_per_second]
teacher:
  signals: [words, amount, long_words, commas, sentences, fluency] # its names for the features above
  stand_ins: {logit: [], margin: [], style: []}
  rubrics:
    development: {words: 0, amount: 5, long_words: 1, commas: 1, sentences: 1, fluency: 0.5}
    craft: {words: 0, amount: 3, long_words: 1.5, commas: 1.5, sentences: 0.5, fluency: 0.5}
    language: {words: 0, amount: 3, long_words: 2, commas: 1, fluency: 1}
