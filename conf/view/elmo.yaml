_target_: tgod.views.elmo.ElmoView
folder: ${elmo}
layer: null # the mean of its three layers
pooling: sum
