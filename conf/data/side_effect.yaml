name: side_effect
target: "y"
