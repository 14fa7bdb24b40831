_target_: tgod.views.word_vectors.WordVectors
source: ${oc.select:glove,glove.6B.200d}
pooling: weighted
