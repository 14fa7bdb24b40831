# @package _global_
# TGOD (Jiang et al., WWW 2021), without its ELMo graph.
defaults:
  - /view@views.word2vec: word2vec
  - /view@views.glove: glove
  - /view@views.bert: bert

method:
  name: paper
glove: glove.6B.200d # one of Stanford's sets, or a file
word_vectors: ${views.glove} # what an LSTM student reads
