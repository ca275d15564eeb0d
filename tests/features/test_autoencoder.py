import pytest
import torch

from texture_app import api
from texture_app.data.demo import draw_window
from texture_app.errors import Cancelled
from texture_app.features.autoencoder import UNet, load_autoencoder, untrained_autoencoder
from texture_app.progress import Progress


@pytest.mark.parametrize("skips", [True, False])
def test_the_bottleneck_receives_gradient(skips):
    network, x = UNet(skips), torch.rand(2, 3, 32, 32)
    (network(x) - x).square().mean().backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in network.down[-1].parameters())


def test_a_stopped_run_is_kept_and_resumes_to_what_an_unbroken_one_gives(three_species, tmp_path):
    path = tmp_path / "stopped"
    with pytest.raises(Cancelled):
        api.pretrain(
            three_species, path, steps=99, noise=0.1, progress=Progress(cancelled=path.exists)
        )
    assert load_autoencoder(path).steps == 20
    resumed = api.pretrain(three_species, path, steps=4, resume=path)
    unbroken = api.pretrain(three_species, tmp_path / "unbroken", steps=24, noise=0.1)
    torch.testing.assert_close(resumed.weights, unbroken.weights)
    assert all(held_out for _, _, held_out in resumed.history)

    image = draw_window(0, 0, 0)
    untrained = untrained_autoencoder(True, 0.1, 0)
    assert resumed.reconstruct(image).psnr > untrained.reconstruct(image).psnr + 3
