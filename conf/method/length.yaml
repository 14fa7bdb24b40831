# @package _global_
# The baseline: word count alone, placed on the scale by the default's calibration.
defaults:
  - /view@views.signals: signals
  - override /teacher: ranking
  - override /student: linear

method:
  name: length
views:
  signals: {signals: [words], screening: false, language: none}
teacher:
  correct: false
  rubrics:
    development: {words: 1}
    craft: {words: 1}
    language: {words: 1}
