"""What the NFT paper compares NFT with: PCA, LDA, one autoencoder, and one direct network."""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor

from texture_app.encoding.arrays import unit
from texture_app.encoding.least_squares import Linear, combine_rows, gram_matrix
from texture_app.encoding.networks import Networks, Objective, train_networks
from texture_app.encoding.stage import Stage
from texture_app.progress import SILENT, Progress

MOST_AXES = 2048


@dataclass(frozen=True)
class DirectNetwork(Stage, tag="direct-network"):
    network: Networks

    def __call__(self, x: Tensor) -> Tensor:
        return self.network(x.float()[None])[0]


@dataclass(frozen=True)
class VectorAutoencoder(Stage, tag="vector-autoencoder"):
    axes: Linear
    encoder: DirectNetwork

    def __call__(self, x: Tensor) -> Tensor:
        return unit(self.encoder(self.axes(x)).tanh())


def fit_principal_axes(x: Tensor, progress: Progress = SILENT) -> Linear:
    """Every principal axis of (n, d) vectors, found through their Gram matrix as d ≫ n."""
    from sklearn.decomposition import KernelPCA

    rows = torch.linspace(0, len(x) - 1, min(len(x), MOST_AXES)).long()
    gram = gram_matrix(x, rows, progress).double().numpy()
    pca = KernelPCA(len(rows), kernel="precomputed").fit(gram)
    kept = pca.eigenvalues_ >= 1e-5 * pca.eigenvalues_[0]
    coefficients = pca.eigenvectors_[:, kept] / pca.eigenvalues_[kept].clip(1e-12) ** 0.5
    axes = combine_rows(torch.tensor(coefficients).float(), x, rows)
    return Linear(axes, -axes @ x[rows].float().mean(0))


def fit_lda(x: Tensor, labels: Tensor, progress: Progress = SILENT) -> Linear:
    """Fisher's classes - 1 discriminants. The scatter within classes is singular, so is shrunk."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    principal = fit_principal_axes(x, progress)
    if len(principal.bias) <= labels.max():  # no class varies, so every axis discriminates
        return principal
    with warnings.catch_warnings(action="ignore"):  # of classes that have one image
        lda = LinearDiscriminantAnalysis("eigen", 0.1).fit(principal(x).double(), labels)
    discriminants = torch.tensor(lda.scalings_[:, : int(labels.max())].T.copy()).float()
    return Linear(discriminants @ principal.weights, discriminants @ principal.bias)


def fit_direct_network(
    x: Tensor, objective: Objective, seed: int, progress: Progress = SILENT
) -> DirectNetwork:
    progress("Training the network")
    return DirectNetwork(train_networks(x.float()[None], objective, [seed], progress.check))


def fit_vector_autoencoder(
    x: Tensor, objective: Objective, seed: int, progress: Progress = SILENT
) -> VectorAutoencoder:
    """It learns on the principal coordinates, which lose nothing of the training vectors."""
    axes = fit_principal_axes(x, progress.part(0, 0.2))
    trained = fit_direct_network(axes(x), objective, seed, progress.part(0.2, 1))
    return VectorAutoencoder(axes, DirectNetwork(trained.network.first_layers(1)))
