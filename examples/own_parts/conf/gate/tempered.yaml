_target_: my_parts.TemperedGate
