_target_: tgod.views.signals.WritingSignals
signals:
  - words
  - amount
  - vocabulary
  - long_words
  - rare_words
  - sentences
  - commas
  - spelling
  - capitals
  - sentence_control
  - fluency
  - key_words
  - key_phrases
  - focus
language: ${language}
screening: true # give no credit for repeats, foreign passages, stray rare words or jumble
