# The defaults: the error of the mean, and a group lasso where validation rows call for one.
{}
