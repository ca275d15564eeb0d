"""The base of every fitted stage, and its form as JSON and named tensors."""

from dataclasses import fields
from typing import Any, ClassVar

from torch import Tensor


class Stage:
    """A dataclass whose fields are tensors, stages, tuples of those, or JSON values.

    The names of subclasses and of their fields are part of the model file's format.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kinds: ClassVar[dict[str, type["Stage"]]] = {}

    def __init_subclass__(cls) -> None:
        Stage.kinds[cls.__name__] = cls


def pack(value: Any, tensors: dict[str, Tensor]) -> Any:
    """`value` as JSON, with each of its tensors moved into `tensors`."""
    if isinstance(value, Tensor):
        name = str(len(tensors))
        tensors[name] = value.detach().cpu().contiguous().clone()
        return {"tensor": name}
    if isinstance(value, Stage):
        packed = {field.name: pack(getattr(value, field.name), tensors) for field in fields(value)}
        return {"stage": type(value).__name__, "fields": packed}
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
    unpacked = {name: unpack(item, tensors) for name, item in value["fields"].items()}
    return Stage.kinds[value["stage"]](**unpacked)
