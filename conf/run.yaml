defaults:
  - data: asap
  - pipeline
  - _self_

prompt: 1
design: anchors # or random, picked or folds
shots: 1 # for anchors: labelled essays for each score
labels: 30 # for random and picked: labelled essays in all
draws: 20
seed: 0
out: runs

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
