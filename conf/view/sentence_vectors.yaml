_target_: tgod.views.sentence_vectors.SentenceVectors
model: sentence-transformers/all-MiniLM-L6-v2
multilingual: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 # for every language but English
language: ${language}
most_words: 300 # the teacher's weight for this view has faded to nothing by this median length
dimensions: 100
landmarks: 200
