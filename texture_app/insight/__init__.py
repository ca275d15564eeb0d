"""What helps a person to understand a model and to label a collection."""
