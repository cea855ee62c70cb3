"""The HTTP server. One process speaks HTTP and keeps the state; workers hold the models."""
