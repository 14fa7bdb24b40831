_target_: tgod.keystrokes.members.Ridge
kernel: rbf
penalty: 0.5
gamma: 0.2
