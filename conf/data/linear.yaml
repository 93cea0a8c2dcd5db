name: linear
target: "y"
