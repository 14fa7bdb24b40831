# @package _global_
defaults:
  - /view@views.word2vec: word2vec
  - /view@views.minilm: minilm

method:
  name: default
word_vectors: word2vec
teacher:
  decode: mean
