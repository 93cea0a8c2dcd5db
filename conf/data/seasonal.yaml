# @package _global_
data:
  name: seasonal
  target: "y"
  features: [t]
periodic: ["t:24:400", "t:168:400"]
