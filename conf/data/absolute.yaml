name: absolute
target: "y"
