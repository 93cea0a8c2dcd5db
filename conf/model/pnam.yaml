# One additive mode. k is ignored.
name: pnam
