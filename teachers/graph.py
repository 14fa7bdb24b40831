"""The normalised kNN graph of one view."""

import warnings

import torch
from torch import Tensor


def normalised_graph(distances: Tensor, neighbours: Tensor, bandwidth: float) -> Tensor:
    """S = D^(-1/2) W D^(-1/2) as a sparse float64 matrix, from (N, k) squared distances and rows.

    W is Gaussian and holds an edge where either end lists the other. Sigma is `bandwidth` times the
    root mean squared distance to the k-th neighbour, so the graph does not depend on the view's units.
    """
    count, k = neighbours.shape
    distances = distances.double()
    furthest = distances.nan_to_num(posinf=0).amax(dim=1)
    variance = (bandwidth**2 * furthest.mean()).clamp(min=torch.finfo(torch.float64).tiny)
    weights = torch.exp(-distances / (2 * variance)).flatten()

    sources = torch.arange(count, device=neighbours.device).repeat_interleave(k)
    targets = neighbours.flatten()
    edges, edge_of = torch.cat([sources * count + targets, targets * count + sources]).unique(return_inverse=True)
    weights = weights.new_zeros(len(edges)).scatter_reduce(0, edge_of, weights.repeat(2), "amax")
    rows, columns = edges // count, edges % count
    row_starts = torch.searchsorted(rows, torch.arange(count + 1, device=rows.device))

    degree = torch.segment_reduce(weights, "sum", offsets=row_starts)
    # An outlier's weights can all underflow, which leaves it isolated.
    scaling = torch.where(degree > 0, degree.rsqrt(), 0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")
        return torch.sparse_csr_tensor(
            row_starts,
            columns,
            weights * scaling[rows] * scaling[columns],
            (count, count),
            check_invariants=True,
        )
