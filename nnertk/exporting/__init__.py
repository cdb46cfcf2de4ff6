"""From a torch model to one ONNX graph, traced from the code that trained it."""
