"""Find an encoder, and run it in onnxruntime or in torch."""
