"""Recognise plants by their texture. Names load on first use, as torch is slow to import."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "api": "classify compare embed evaluate evaluate_model learning_curve predict pretrain "
    "suspects train",
    "data.demo": "demo_folder",
    "leaves.framing": "Windows cut_collection",
    "leaves.measures": "measure_leaves",
    "errors": "Cancelled UserError",
    "estimators": "TextureClassifier TextureEncoder",
    "export.evaluation_files": "write_figures",
    "export.report": "write_report",
    "export.tables": "write_table",
    "features.autoencoder": "load_autoencoder",
    "insight.explanation": "explain",
    "model.texture_model": "load_model",
    "progress": "Progress",
    "recipes": "Recipe make_recipe",
    "workspace.collections": "open_collection",
    "workspace.exports": "export_labels",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
