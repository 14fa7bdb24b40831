_target_: tgod.views.word_vectors.Word2Vec
source: null # a word2vec file, instead of training on the cohort
pooling: weighted
training:
  dimensions: 200
  window: 5
  epochs: 5
  skip_gram: true
