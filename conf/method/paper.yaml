# @package _global_
# TGOD (Jiang et al., WWW 2021), without its ELMo graph.
defaults:
  - /view@views.word2vec: word2vec
  - /view@views.glove: glove
  - /view@views.bert: bert

method:
  name: paper
word_vectors: ${views.glove} # what an LSTM student reads
