# The paper's network.
name: relu
hidden: [64, 64, 32]
