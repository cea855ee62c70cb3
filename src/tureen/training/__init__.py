"""Batches, objectives, the training loop, checkpoints and export."""
