# What `tgod score`, `Scorer` and `tgod run` share. A method picks the views, and may replace any of the rest.
defaults:
  - _self_
  - view: null # for the methods that read a single one
  - teacher: propagation
  - student: cnn_lstm_att
  - head: ordinal
  - codes: standard
  - method: default

views: {}
history: false # also learn from the scores of the prompt that data.history names
key_view: null # a method without one reads no key, outside scores or other prompts
key_check: null

# These stand here so that one override reaches every method of a sweep that has a use for it.
glove: glove.6B.200d # one of Stanford's sets, or a file
language: auto # or a code such as de
elmo: null # a folder with ELMo's weights and options
trained_layers: 2 # of a transformer student, from the top; all also trains the embeddings

# The head and the selection serve the neural students.
selection:
  at_least: 50
  share: 0.25

# How a method's unrounded scores become probabilities, unless its teacher has calibrated them already. A student has
# fitted its labels, so they would flatter it: its correlation with human scores, rho, is held near a usual value.
confidence: {mean: 0.55, mean_sd: 0.15, spread: 0.18, spread_log_sd: 0.3, rho: 0.7, rho_logit_sd: 0.02}

# A language model that scores by the rubric, as one more signal.
judge:
  model: null # on Hugging Face, in a folder, or as the server names it
  url: null # of an OpenAI-compatible server, which then gets the responses' text. Its key goes in TGOD_JUDGE_KEY
  budget: null # the most responses that it reads, for each prompt and trait
  concurrency: 4 # requests at a time
  timeout: 60 # seconds
  retries: 4
  request: {temperature: 0, max_tokens: 16, logprobs: true, top_logprobs: 20} # null leaves a field out

# What goes to a human rater.
review:
  share: 0.15 # where a human's score should add most to QWK, on top of those with a condition code
  audit_share: 0.03 # a random sample on top, which measures the engine and never trains it
  first: 0 # the first responses of each prompt, on top
  final_codes: [] # condition codes that stand without review, as No Response always does
  adjudication: exact # or mean or higher, which settle two ratings one step apart without a third rater

device: auto # cpu, cuda or cuda:N
precision: auto # float32, bfloat16, float16, or int8 for the frozen transformers on a CPU
cache_dir: null # $TGOD_CACHE, or else the user's cache folder
