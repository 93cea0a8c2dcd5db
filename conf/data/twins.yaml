name: twins
target: "y"
# Naming the twins keeps the second from being left out as a duplicate.
features: [x1, x2]
