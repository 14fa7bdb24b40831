_target_: tgod.views.answer_key.AnswerKey
language: ${language}
matcher: # null compares words alone, and needs no download
  encoder: sentence-transformers/all-MiniLM-L6-v2
  entailment: cross-encoder/nli-deberta-v3-xsmall
  multilingual_encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 # for every language but English
  multilingual_entailment: null
