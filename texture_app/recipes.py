"""Every setting of a model, and the named recipes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from texture_app.errors import UserError, WrongType

DINOV2_SMALL = "vit_small_patch14_dinov2.lvd142m"
DINOV2_BASE = "vit_base_patch14_dinov2.lvd142m"
SMALL_IMAGE = 140  # pixels, on the longer side
DETAIL_NETWORK, DETAIL_SIZE = "resnet18.a1_in1k", (168, 168)
_DEPTHS, _SHALLOW_DEPTHS = (0.33, 0.5, 0.67, 0.83, 1.0), (0.33, 0.5, 0.58, 0.67)
_DEEP: dict[str, Any] = {
    "fisher_depths": (0.83, 1.0),
    "covariance_depths": _DEPTHS,
    "mean_depths": _DEPTHS,
    "global_vector": True,
}
_SHALLOW = {
    "fisher_depths": (),
    "covariance_depths": _SHALLOW_DEPTHS,
    "mean_depths": _SHALLOW_DEPTHS,
    "global_vector": False,
}
_FOR_ALL_IMAGES = {"width", "backbone"}  # whoever sets one of these means small images too

# A share of a network's depth, so that a recipe suits any backbone. 1 is the last layer.
Depths = tuple[Annotated[float, Field(gt=0, le=1)], ...]
Octaves = Annotated[float, Field(ge=-8, le=4)]


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Recipe(BaseModel):
    """Which parts describe an image, how they are joined, and what classifies them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = "custom"
    backbone: str | None = _setting(DINOV2_SMALL, "The pretrained timm network that reads images")
    cut_out: bool = _setting(False, "Read whole leaves without the ground that they lie on")
    width: int = _setting(224, "Images are resized to this many pixels", ge=32, le=2048)
    small_width: int = _setting(
        0,
        f"The width for images of up to {SMALL_IMAGE} pixels, whose fine detail replaces the deep "
        "layers. Another width or backbone makes it 0, for none",
        ge=0,
        le=2048,
    )
    shape: Literal["square", "proportional", "scales"] = _setting(
        "square", "Resize to a square, keep the proportions, or read the image at several scales"
    )
    smallest_scale: Octaves = _setting(-3.0, "With shape=scales, the least power of two")
    largest_scale: Octaves = _setting(1.5, "With shape=scales, the greatest power of two")

    layers: int = _setting(0, "How many last layers share one Fisher vector", ge=0)
    stride: int = _setting(0, "Those layers look at least every so many pixels; 0 for any", ge=0)
    reduction: Literal["pca", "average", "max"] = _setting(
        "pca", "How those layers are brought to one number of channels"
    )
    fisher_depths: Depths = _setting((), "Layers that each get a Fisher vector, as shares of depth")
    covariance_depths: Depths = _setting((), "Layers whose covariance is pooled")
    mean_depths: Depths = _setting((), "Layers whose mean is taken")
    global_vector: bool = _setting(False, "Add the backbone's pooled output, the papers' FC")
    global_root: bool = _setting(True, "Take the pooled output's signed root, if not balanced")
    fisher_channels: int = _setting(
        128, "Channels kept of a layer with its own Fisher vector", ge=1
    )
    covariance_channels: int = _setting(64, "Principal components in a covariance", ge=2)
    gaussians: int = _setting(16, "Kinds of patch that a Fisher vector tells apart", ge=1, le=1024)
    weight_terms: bool = _setting(
        True, "Include how common each kind of patch is in Fisher vectors"
    )
    second_backbone: str | None = _setting(
        None, "Another network, whose covariances and means are added"
    )
    second_depths: Depths = _setting((0.4, 0.6, 0.8), "The layers of that network")

    autoencoder: Literal["none", "mean", "fisher", "layers"] = _setting(
        "none", "Add the bottleneck's mean, its Fisher vector, or those of all encoder layers"
    )
    steps: int = _setting(400, "Steps of pretraining; 0 leaves the encoder untrained", ge=0)
    noise: float = _setting(0.0, "Noise that the autoencoder learns to remove", ge=0, le=1)
    skips: bool = _setting(True, "Whether the autoencoder has skip connections")

    normalisation: Literal["balanced", "bhattacharyya", "l2"] = _setting(
        "balanced", "Learn how much each part counts, or normalise as either paper does"
    )
    transform: Literal["none", "nft", "pca", "lda", "autoencoder", "block-autoencoder"] = _setting(
        "none", "A stage between the description and the classifier"
    )
    block: int = _setting(64, "NFT's n: the numbers that each small network reads", ge=2)
    hidden: int = _setting(64, "NFT's h: the units of its first hidden layer", ge=2, le=4096)
    classifier: Literal["least-squares", "svm", "svm-pairs", "network"] = _setting(
        "least-squares", "Least-squares SVM, one-vs-rest or one-vs-one SVM, or a 128–64 network"
    )
    c: float = _setting(1.0, "The SVM's penalty for a mistake", gt=0)
    ridge: float = _setting(0.02, "The least-squares SVM's smoothing", ge=1e-3)
    copies: int = _setting(
        0, "How many turned, rescaled, recoloured or blurred copies join the training images", ge=0
    )
    unlabelled: int = _setting(0, "How many unlabelled images to learn from, at most", ge=0)
    second_look: bool = _setting(False, "Look at a doubtful image again, turned and rescaled")
    seed: int = _setting(0, "Starts every random choice", ge=0, lt=2**31)

    @field_validator(
        "fisher_depths", "covariance_depths", "mean_depths", "second_depths", mode="before"
    )
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("backbone", "second_backbone", mode="before")
    @classmethod
    def _none_from_text(cls, value: Any) -> Any:
        return None if value in ("", "none") else value

    @field_validator(
        "shape",
        "reduction",
        "autoencoder",
        "normalisation",
        "transform",
        "classifier",
        mode="before",
    )
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    def changed(self, **settings: Any) -> "Recipe":
        """A copy with other settings, which may be given as text."""
        if _FOR_ALL_IMAGES & settings.keys():
            settings = {"small_width": 0} | settings
        try:
            return Recipe(**(self.model_dump() | settings))
        except ValidationError as error:
            fault = error.errors()[0]
            key = fault["loc"][0]
            if fault["type"] == "extra_forbidden":
                raise UserError(
                    f"There is no setting {key!r}. Choose from {', '.join(SETTINGS)}."
                ) from None
            raise UserError(f"Cannot set {key} to {fault['input']!r}. {fault['msg']}.") from None

    def changes_from(self, other: "Recipe") -> dict[str, Any]:
        """The settings with which `other.changed` gives this recipe, but for its name."""
        changes = {key: value for key, value in self if value != getattr(other, key)}
        changes.pop("name", None)
        changes.pop("small_width", None)
        implied = 0 if _FOR_ALL_IMAGES & changes.keys() else other.small_width
        return changes | ({"small_width": self.small_width} if self.small_width != implied else {})

    def reads_as_small(self, extents: Sequence[tuple[int, int]]) -> bool:
        """Whether `small_width` holds for images of these sizes.

        Enlarging them would only bring their fine detail to the size of a transformer's patches,
        and a convolution reads that for a fraction of the work.
        """
        small = sum(max(extent) <= SMALL_IMAGE for extent in extents)
        return bool(self.small_width) and self.shape == "square" and 2 * small > len(extents)

    def for_small_images(self) -> "Recipe":
        """Without the deep layers, which know objects and not texture."""
        return self._unless_chosen(_SHALLOW).model_copy(update={"width": self.small_width})

    def for_cutouts(self) -> "Recipe":
        """Without the first layer, which tells more of the camera than of a whole leaf."""
        return self._unless_chosen(dict.fromkeys(("covariance_depths", "mean_depths"), _DEPTHS[1:]))

    def _unless_chosen(self, layers: Mapping[str, Any]) -> "Recipe":
        usual = {key: value for key, value in layers.items() if getattr(self, key) == _DEEP[key]}
        return self.model_copy(update=usual)

    @property
    def is_least_squares(self) -> bool:
        """With no stage between the description and it."""
        return self.classifier == "least-squares" and self.transform == "none"

    @property
    def title(self) -> str:
        """The name, with whatever differs from the recipe of that name."""
        usual = RECIPES.get(self.name, self)
        changes = [f"{key}={value}" for key, value in self.changes_from(usual).items()]
        return f"{self.name} ({', '.join(changes)})" if changes else self.name


SETTINGS = {
    key: field.description for key, field in Recipe.model_fields.items() if field.description
}

_DEFAULT = Recipe(
    name="default",
    cut_out=True,
    small_width=140,
    **_DEEP,
    gaussians=8,
    weight_terms=False,
    copies=300,
    unlabelled=2000,
    second_look=True,
)
_FV = Recipe(
    name="fv",
    backbone="tf_efficientnet_b5.ns_jft_in1k",
    width=320,
    shape="proportional",
    layers=2,
    normalisation="bhattacharyya",
    classifier="svm",
)
_DESCRIBED = [
    (
        _DEFAULT.changed(name="quick", width=140, small_width=84, copies=100, **_SHALLOW),
        "For a first look at leaves: fewer layers of a smaller image",
    ),
    (_DEFAULT, "Covariances and Fisher vectors of several layers; needs no setting"),
    (
        _DEFAULT.changed(
            name="thorough",
            backbone=DINOV2_BASE,
            small_width=210,
            second_backbone="resnet50.a1_in1k",
        ),
        "The most accurate and the slowest: two larger networks",
    ),
    (
        _FV.changed(name="fc", layers=0, global_vector=True),
        "Filter-bank paper: pooled output + SVM",
    ),
    (_FV, "Filter-bank paper: Fisher + SVM"),
    (_FV.changed(name="fv-fc", global_vector=True), "Filter-bank paper: Fisher and pooled output"),
    (_FV.changed(name="fvae", autoencoder="mean"), "Filter-bank paper: Fisher and autoencoder"),
    (
        _FV.changed(name="fcfvae", autoencoder="mean", global_vector=True),
        "Filter-bank paper: Fisher, pooled output and autoencoder",
    ),
    (
        Recipe(name="autoencoder", backbone=None, autoencoder="layers"),
        "Fisher vectors of the autoencoder's own layers; downloads nothing",
    ),
    (
        Recipe(
            name="nft",
            backbone="vgg19.tv_in1k",
            shape="scales",
            layers=1,
            stride=16,
            gaussians=64,
            weight_terms=False,
            global_vector=True,
            global_root=False,
            normalisation="l2",
            transform="nft",
            classifier="svm-pairs",
            c=15,
        ),
        "NFT paper: Fisher + NFT + SVM",
    ),
]
RECIPES = {recipe.name: recipe for recipe, _ in _DESCRIBED}
DESCRIPTIONS = {recipe.name: description for recipe, description in _DESCRIBED}


def make_recipe(
    recipe: str | Recipe = "default", settings: Mapping[str, Any] | None = None
) -> Recipe:
    """A frozen, validated recipe.

    Args:
        recipe: The one to start from, or its name.
        settings: Values to change, which may be given as text. `texture-app recipes` lists them.
    """
    if not isinstance(recipe, str | Recipe):
        raise WrongType("a recipe or its name", recipe)
    if isinstance(recipe, str):
        if recipe.lower() not in RECIPES:
            raise UserError(f"There is no recipe {recipe!r}. Choose from {', '.join(RECIPES)}.")
        recipe = RECIPES[recipe.lower()]
    return recipe.changed(**settings or {})
