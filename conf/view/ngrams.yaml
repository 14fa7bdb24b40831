_target_: tgod.views.ngram_topics.NgramTopics
dimensions: 200
max_features: 8000 # of each kind: words, word pairs and character n-grams
landmarks: 0
