_target_: my_parts.AbsolutePenalty
strength: 0.01
