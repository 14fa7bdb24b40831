defaults:
  - data: asap
  - pipeline
  - _self_
  - experiment: null
  - row: null # one method of a comparison

codes:
  enabled: ${oc.select:method.codes,false} # a coded response counts as the lowest score

# As the options of `tgod score`. The files of anchors and history have the corpus's column names.
inputs:
  key: null
  key_column: null
  question_column: null
  rubric: null # for judge.model
  anchors: null
  history: null # it may be the corpus itself, since the prompt's own essays are left out
  signal_columns: []
  other_questions: false # draw labels for the corpus's other small questions too, and learn from them

prompt: 1
design: anchors # or random, picked or folds
shots: 1 # for anchors: labelled essays for each score
labels: 30 # for random and picked: labelled essays in all
unlabelled_share: 1 # of the other essays, the share that the method gets to see
draws: 20
draws_together: 1 # how many draws of an LSTM student train as one network; for a GPU
seed: 0
out: runs
rerun: false # true computes finished draws and cached views again
plot_view: null # a view for a sweep's report to draw by t-SNE

wandb:
  mode: disabled # offline or online
  project: tgod
  entity: null

hydra:
  help:
    app_name: tgod run
  run:
    dir: ${out}/hydra/${now:%Y-%m-%d_%H-%M-%S-%f}
  sweep:
    dir: ${out}/hydra/${now:%Y-%m-%d_%H-%M-%S-%f}
  job_logging:
    root:
      level: WARNING
      handlers: [file]
    formatters:
      plain: {format: "%(message)s"}
    handlers:
      console: {formatter: plain, stream: "ext://sys.stderr"}
    loggers: # also in a launcher's workers
      tgod: {level: INFO, handlers: [console], propagate: true}
      teachers: {level: INFO, handlers: [console]}
  hydra_logging: # standard output is for the table
    handlers:
      console: {stream: "ext://sys.stderr"}
    loggers:
      tgod: {level: INFO, handlers: [console], propagate: false}
  callbacks:
    launch:
      _target_: tgod.experiments.launch.OnLaunch
