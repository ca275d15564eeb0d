"""Brings a model or autoencoder file of an older format up to the present one, on reading.

A step works on the file's JSON and knows no class, so that later changes to those leave it true.
"""

import hashlib
import json
from typing import Any

import torch
from torch import Tensor

Tensors = dict[str, Tensor]

# Format 1 knew a stage by its class, and the U-Net's weights by their order.
_TAGS_BY_CLASS = {
    "Autoencoder": "u-net",
    "AveragePooling": "average-pooling",
    "BackboneSource": "backbone",
    "BlockEnsemble": "block-ensemble",
    "CovariancePart": "covariance",
    "Describer": "describer",
    "DirectNetwork": "direct-network",
    "EncoderSource": "encoder",
    "FisherPart": "fisher",
    "Head": "head",
    "Linear": "linear",
    "MaxPooling": "max-pooling",
    "MeanPart": "mean",
    "Mixture": "mixture",
    "Networks": "networks",
    "Familiarity": "novelty",
    "PairVotes": "pair-votes",
    "Projection": "projection",
    "Range": "range",
    "TextureModel": "model",
    "VectorAutoencoder": "vector-autoencoder",
}
_U_NET_LAYERS = (
    *(f"down.{block}.{layer}" for block in range(4) for layer in (0, 2)),
    *(f"up.{block}" for block in range(3)),
    *(f"merge.{block}.{layer}" for block in range(3) for layer in (0, 2)),
    "output",
)


def _to_format_2(value: Any, tensors: Tensors) -> Any:
    if isinstance(value, list):
        return [_to_format_2(item, tensors) for item in value]
    if not (isinstance(value, dict) and "stage" in value):
        return value
    old = value["fields"]
    fields = {name: _to_format_2(item, tensors) for name, item in old.items()}
    match value["stage"]:
        case "BackboneSource":
            size = old["size"] and tuple(old["size"])
            described = repr((old["backbone"], old["weights"], size, tuple(old["scales"])))
            fields["identity"] = _short_digest(described.encode())
        case "EncoderSource":
            weights = (tensors[w["tensor"]] for w in old["autoencoder"]["fields"]["weights"])
            joined = torch.cat([tensor.flatten() for tensor in weights])
            fields["identity"] = _short_digest(joined.numpy().tobytes())
        case "Autoencoder":
            names = [f"{layer}.{kind}" for layer in _U_NET_LAYERS for kind in ("weight", "bias")]
            for key in ("weights", "moments"):
                fields[key] = {"named": dict(zip(names, old[key], strict=False))}
        case "TextureModel":
            card, sharpness = json.loads(old["card_json"]), fields.pop("sharpness")
            card["profile"] = card.pop("framing")
            fields["card_json"] = json.dumps(card)
            fields["detector"] = fields.pop("familiarity")
            fields["temperature"] = sharpness and 1 / sharpness
    return {"stage": _TAGS_BY_CLASS[value["stage"]], "fields": fields}


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


_STEPS = (_to_format_2,)
FORMAT_VERSION = 1 + len(_STEPS)


def migrate(content: Any, tensors: Tensors, version: int) -> Any:
    """The packed `content` of a file of that format, as the present format would hold it."""
    for step in _STEPS[version - 1 :]:
        content = step(content, tensors)
    return content
