"""The base of every fitted stage, and its form as JSON and named tensors."""

from dataclasses import fields
from typing import Any, ClassVar

from torch import Tensor


class Stage:
    """A dataclass whose fields are tensors, stages, JSON values, or tuples or dicts of those.

    A file knows a stage by its tag, so a class can be renamed or moved, and can gain a field that
    has a default. Any other change to the fields needs a step in `migrations`.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kinds: ClassVar[dict[str, type["Stage"]]] = {}
    tag: ClassVar[str]

    def __init_subclass__(cls, tag: str) -> None:
        cls.tag, Stage.kinds[tag] = tag, cls

    def __getstate__(self) -> dict[str, Any]:
        """A pickle, as scikit-learn's users make, leaves out the networks that were loaded."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def pack(value: Any, tensors: dict[str, Tensor]) -> Any:
    """`value` as JSON, with each of its tensors moved into `tensors`."""
    if isinstance(value, Tensor):
        name = str(len(tensors))
        tensors[name] = value.detach().cpu().contiguous().clone()
        return {"tensor": name}
    if isinstance(value, Stage):
        packed = {field.name: pack(getattr(value, field.name), tensors) for field in fields(value)}
        return {"stage": value.tag, "fields": packed}
    if isinstance(value, dict):
        return {"named": {name: pack(item, tensors) for name, item in value.items()}}
    if isinstance(value, tuple):
        return [pack(item, tensors) for item in value]
    return value


def unpack(value: Any, tensors: dict[str, Tensor]) -> Any:
    if isinstance(value, list):
        return tuple(unpack(item, tensors) for item in value)
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tensors[value["tensor"]]
    if "named" in value:
        return {name: unpack(item, tensors) for name, item in value["named"].items()}
    unpacked = {name: unpack(item, tensors) for name, item in value["fields"].items()}
    return Stage.kinds[value["stage"]](**unpacked)
