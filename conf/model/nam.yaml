# The mean alone, by squared error. k is ignored.
name: nam
