"""The table of models. A new model is one file that defines a `Model`, and one line here."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from core.regressors.base import Model

Refit = Literal["season", "month", "step"]

# Imported on first use, so that listing the names costs nothing.
MODELS = {
    "kernel-ridge": "kernel_ridge:KERNEL_RIDGE",
    "elastic-net": "elastic_net:ELASTIC_NET",
    "gp": "gaussian_process:GP",
    "paper-elastic-net": "linear:PAPER_ELASTIC_NET",
    "gp-clusters": "gaussian_process:GP_CLUSTERS",
    "gp-ngrams": "gaussian_process:GP_NGRAMS",
    "ols": "linear:OLS",
    "ridge": "linear:RIDGE",
    "lasso": "linear:LASSO",
    "gft": "aggregate:GFT",
    "keywords": "aggregate:KEYWORDS",
    "naive": "autoregressive:NAIVE",
    "ar": "autoregressive:AR",
    "argo": "autoregressive:ARGO",
    "fusion": "fusion:FUSION",
}


def model_named(name: str) -> "Model":
    module, attribute = MODELS[name].split(":")
    model: Model = getattr(import_module(f"{__name__}.{module}"), attribute)
    return model
