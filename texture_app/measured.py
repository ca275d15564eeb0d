"""What the app tells users of the benchmarks. docs/benchmarks.md has the figures' method."""

# Rough seconds to start, and for each image, to test and train on two cores with bfloat16.
_PACE = {"quick": (10.0, 0.025), "default": (20.0, 0.06), "thorough": (60.0, 0.22)}

PRETRAINING = (
    "On the 1200Tex leaves it did not help: the paper's method scored 92.9% without it and 92.8% "
    "with it."
)
NFT = (
    "On the 1200Tex leaves it made no difference (93.4% either way), and with only a few leaves a "
    "species it lost up to eight points."
)


def expected_seconds(recipe_name: str, image_count: int) -> float | None:
    if recipe_name not in _PACE:
        return None
    start, each = _PACE[recipe_name]
    return start + each * image_count
