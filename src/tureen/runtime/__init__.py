"""The networks on ONNX Runtime, and hub models on CTranslate2."""
