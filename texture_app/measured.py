"""What the app tells users of the benchmarks and of this machine's pace.

docs/benchmarks.md has the figures' method.
"""

import timeit
from collections.abc import Sequence
from functools import cache

from texture_app.cache import Cache
from texture_app.recipes import DETAIL_NETWORK, DETAIL_SIZE, RECIPES, Recipe

PRETRAINING = (
    "On the 1200Tex leaves, with ResNet-18, it did not help: the paper's method scored 93.2% "
    "without it and 93.0% with it."
)
NFT = (
    "On the 1200Tex leaves, with ResNet-18, it gained nothing, and with only a few leaves a "
    "species it lost up to eight points."
)

# Seconds on the benchmarks' machine: an image through the networks, the same for a small one, the
# start of testing and training, and the rest of that for each image.
_SECONDS = {
    "quick": (0.014, 0.014, 7, 0.016),
    "default": (0.05, 0.024, 9, 0.016),
    "thorough": (0.2, 0.16, 20, 0.03),
}
_PRODUCT_SECONDS = 0.0048  # there, for the product in `_processor_slowness`
_FEWEST_TIMED = 48  # images; with fewer, loading the network would count too much
_PACE = Cache("pace", 10**5)


def expected_seconds(recipe_name: str, extents: Sequence[tuple[int, int]]) -> float | None:
    """To test and train here on images of these sizes, with nothing in the cache."""
    if recipe_name not in _SECONDS:
        return None
    usual, small, start, each = _SECONDS[recipe_name]
    network = small if RECIPES[recipe_name].reads_as_small(extents) else usual
    image_count = len(extents)
    copies = min(2 * image_count, 1.5 * RECIPES[recipe_name].copies)  # the folds' copies differ
    networks = float(_PACE.get(of="networks") or _processor_slowness())
    rest = _processor_slowness() * (start + each * image_count)
    return rest + networks * network * (image_count + copies)


def note_pace(networks: set[tuple[str, object]], images: int, seconds: float) -> None:
    """Remember how fast these backbones, each with its input's size, just read these images."""
    for name, (usual, small, _, _) in _SECONDS.items():
        for is_small, there in ((False, usual), (True, small)):
            if images >= _FEWEST_TIMED and networks == _networks_of(RECIPES[name], is_small):
                _PACE.put(str(seconds / images / there).encode(), of="networks")


def _networks_of(recipe: Recipe, small: bool) -> set[tuple[str, object]]:
    size = (recipe.small_width if small else recipe.width,) * 2
    own = [(name, size) for name in (recipe.backbone, recipe.second_backbone) if name]
    return {*own, *[(DETAIL_NETWORK, DETAIL_SIZE)] * small}


@cache
def _processor_slowness() -> float:
    import numpy as np

    x, y = np.ones((2, 768, 768), np.float32)
    return min(timeit.repeat(lambda: x @ y, number=1, repeat=8)) / _PRODUCT_SECONDS
