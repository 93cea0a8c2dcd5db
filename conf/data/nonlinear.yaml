name: nonlinear
target: "y"
