"""A function for each command, in a module for each subject."""
