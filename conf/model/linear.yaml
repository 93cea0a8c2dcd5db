# Ridge regression.
name: linear
