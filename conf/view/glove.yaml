_target_: tgod.views.word_vectors.WordVectors
source: ${glove}
pooling: weighted
