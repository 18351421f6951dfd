"""The shipped models. Each has an ONNX file, a card, and the weights that further training starts from."""
