"""Fitting, predicting, calibrating, saving and loading."""
