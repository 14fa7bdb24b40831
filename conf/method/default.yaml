# @package _global_
defaults:
  - /view@views.signals: signals
  - /view@views.ngrams: ngrams
  - /view@views.language_model: language_model
  - /view@word_vectors: word2vec # only if an LSTM student is chosen
  - override /teacher: ranking
  - override /student: linear

method:
  name: default
  codes: true # in experiments too
views:
  ngrams: {dimensions: 250, landmarks: 300}
