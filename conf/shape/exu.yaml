# The paper's network, with ExU units first.
name: exu
hidden: [64, 64, 32]
