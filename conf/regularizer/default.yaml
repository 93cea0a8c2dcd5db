# The defaults: the error of the mixture's mean, and nothing else.
{}
