# @package _global_
k: 12
