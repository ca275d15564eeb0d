import numpy as np
import torch

from texture_app.leaves.drawing.__main__ import PICTURES, drawn_patches, fit_weights
from texture_app.leaves.drawing.pictures import draw_picture
from texture_app.leaves.patches import WEIGHTS, Kind, read_patches


def test_the_stored_weights_read_pictures_that_they_never_saw():
    errors = []
    for seed in range(PICTURES, PICTURES + 6):
        picture, kinds = draw_picture(seed)
        errors.append(read_patches(picture)[..., Kind.LEAF].mean() - (kinds == Kind.LEAF).mean())
    assert np.abs(errors).max() < 0.04


def test_the_script_fits_weights_of_the_stored_form():
    tokens, shares = drawn_patches(3)
    weights = fit_weights(tokens, shares)
    fitted = (tokens.float() @ weights[:-1] + weights[-1]).softmax(1)
    assert weights.shape == np.load(WEIGHTS).shape
    assert torch.abs(fitted - shares).mean() < 0.03
