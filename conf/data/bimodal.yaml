name: bimodal
target: "y"
