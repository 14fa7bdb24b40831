# @package _global_
# The baseline: the judge's score, or else the first signal column, placed on the scale by the default's calibration.
defaults:
  - /view@views.signals: signals
  - /view@key_view: answer_key
  - override /teacher: ranking
  - override /student: linear

method:
  name: judge
key_view: {matcher: null}
teacher:
  correct: false
  outside_alone: true
