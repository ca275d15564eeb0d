"""What the app tells users of the benchmarks. docs/benchmarks.md has the figures' method."""

# Seconds to start, and for each image, to evaluate and train from cold on two cores.
_PACE = {"quick": (5.0, 0.03), "default": (8.0, 0.07), "thorough": (20.0, 0.25)}

PRETRAINING = "Pretraining did not raise the accuracy on the leaves that we measured."
NFT = "NFT did not raise the accuracy on the leaves that we measured."


def expected_seconds(recipe_name: str, image_count: int) -> float | None:
    if recipe_name not in _PACE:
        return None
    start, each = _PACE[recipe_name]
    return start + each * image_count
