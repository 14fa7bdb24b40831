_target_: tgod.views.language_model.LanguageModel
model: distilbert/distilroberta-base # any masked language model of the BERT family, by name or as a folder
multilingual: FacebookAI/xlm-roberta-base # for every language but English
language: ${language}
least_tokens: 112 # a third of each essay is read, within these bounds
most_tokens: 192
dimensions: 150
landmarks: 250
