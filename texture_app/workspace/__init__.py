"""What a user has stored: labels, models, runs and autoencoders."""
