"""The resumable stages that build a model from a recipe."""
