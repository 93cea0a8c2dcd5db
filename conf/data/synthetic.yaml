name: synthetic
target: "y"
