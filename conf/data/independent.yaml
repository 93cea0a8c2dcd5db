name: independent
target: "y"
