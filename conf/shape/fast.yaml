# One hidden layer over cosines of the rank.
name: fast
