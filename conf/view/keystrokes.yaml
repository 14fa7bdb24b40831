_target_: tgod.keystrokes.view.KeystrokeView
table: ${logs}
features: null # all
