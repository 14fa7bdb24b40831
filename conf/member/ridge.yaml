_target_: tgod.keystrokes.members.Ridge
kernel: linear
penalty: 100
gamma: 1
