"""Vectors as points in a plane: by PCA at once, or by UMAP.

UMAP runs in a process of its own. Its first use compiles for about a minute, which in a thread
could not be stopped and would starve the other threads.
"""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from texture_app.errors import UserError
from texture_app.progress import SILENT, Progress

NEIGHBOURS = 15
FEWEST_FOR_UMAP = 10
_COMPONENTS = 50
# The child imports from where this process does, even from a checkout that is not installed.
_CHILD = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as p; p._lay_out(sys.argv[1])"


def principal_components(vectors: np.ndarray) -> np.ndarray:
    """(n, d) to (n, at most 50) coordinates. The first two are the PCA map."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    centred = normalize(vectors - vectors.mean(0))
    left, strengths, _ = randomized_svd(centred, _COMPONENTS, n_iter=3, random_state=0)
    return (left * strengths).astype(np.float32)


def umap_layout(components: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """(n, 2) points in which neighbours stay neighbours. The same input gives the same map."""
    progress("UMAP takes a minute the first time")
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "points.npy")
        np.save(exchange, components)
        command = [sys.executable, "-c", _CHILD, str(exchange), *map(str, sys.path)]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as child:
            try:
                while child.returncode is None:
                    progress.check()
                    with suppress(subprocess.TimeoutExpired):
                        _, complaint = child.communicate(timeout=0.1)
            finally:
                child.kill()
        if child.returncode:
            lines = complaint.decode(errors="replace").strip().splitlines()
            cause = lines[-1] if lines else f"exit status {child.returncode}"
            raise UserError(f"UMAP stopped ({cause}). Use the PCA map, or reinstall umap-learn.")
        return np.load(exchange)


def _lay_out(exchange: str) -> None:
    from sklearn.neighbors import NearestNeighbors
    from umap import UMAP

    components = np.load(exchange)
    count = min(NEIGHBOURS, len(components) // 2)
    # Exact neighbours take less time than compiling the search for approximate ones.
    distances, nearest = NearestNeighbors(n_neighbors=count).fit(components).kneighbors(components)
    mapper = UMAP(
        count,
        min_dist=0.5 if len(components) > 500 else 0.9,  # few points have room to lie apart
        init="pca",
        random_state=0,
        precomputed_knn=(nearest, distances),
        compatibility_layout=True,
    )
    np.save(exchange, mapper.fit_transform(components))
