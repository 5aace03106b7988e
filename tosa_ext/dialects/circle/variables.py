"""Resource variables and variable tensors: the state that a model keeps from call to call."""
