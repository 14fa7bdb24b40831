# @package _global_
defaults:
  - /view@views.signals: signals
  - /view@views.ngrams: ngrams
  - /view@views.language_model: language_model
  - /view@views.meaning: sentence_vectors
  - /view@key_view: answer_key
  - /view@word_vectors: word2vec # only if an LSTM student is chosen
  - override /teacher: ranking
  - override /student: linear

method:
  name: default
  codes: true # in experiments too
key_check: # holds a response that contradicts the key to the lower half of the scale
  contradicted: 0.45
views:
  ngrams: {dimensions: 250, landmarks: 300}
