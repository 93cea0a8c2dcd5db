# Each mode's log-odds are a sum of one curve per term.
name: additive
