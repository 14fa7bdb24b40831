# @package _global_
# The default without its pretrained models: no download, and no torch.
defaults:
  - /view@views.signals: signals
  - /view@views.ngrams: ngrams
  - /view@key_view: answer_key
  - /view@word_vectors: word2vec # only if an LSTM student is chosen
  - override /teacher: ranking
  - override /student: linear

method:
  name: fast
  codes: true # in experiments too
key_view: {matcher: null}
