"""Euclidean nearest neighbours: exact in blocks, or approximate with FAISS."""

import importlib.util
import logging
import math
from typing import Literal

import numpy as np
import torch
from torch import Tensor

Search = Literal["auto", "exact", "faiss"]

# Distances held at a time. A GPU needs many queries in a block to keep busy.
BLOCK_ENTRIES = {"cpu": 2**24, "cuda": 2**30}
GROUP = 32
FAISS_PROBES = 32
# FAISS's k-means wants 39 training points for each list.
FAISS_POINTS_PER_LIST = 39

log = logging.getLogger(__name__)


def nearest_others(points: Tensor, k: int, search: Search, exact_up_to: int) -> tuple[Tensor, Tensor]:
    """Squared distances and rows, both (N, k), of each point's nearest other points.

    Where FAISS finds fewer than k, the rest have infinite distance.
    """
    large = len(points) > exact_up_to
    if search == "faiss" or (search == "auto" and large and _faiss_runs_on(points.device)):
        distances, rows = faiss_search(points, k + 1)
    else:
        if search == "auto" and large:
            log.info("FAISS is not installed for %s: searching %d essays exactly", points.device, len(points))
        distances, rows = exact_search(points, points, k + 1)

    # Among duplicates a point need not come first in its own list, or appear in it at all.
    is_self = rows == torch.arange(len(points), device=points.device)[:, None]
    is_self[:, -1] |= ~is_self.any(dim=1)
    return distances[~is_self].view(-1, k), rows[~is_self].view(-1, k)


def exact_search(queries: Tensor, points: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Squared distances and rows, both (len(queries), k), nearest first."""
    # Views share a large common component, which would cancel most of float32's digits below.
    centre = points.mean(dim=0)
    points = points - centre
    norms = points.square().sum(dim=1)
    distances = points.new_empty(len(queries), k)
    rows = torch.empty_like(distances, dtype=torch.long)
    start, step = 0, max(1, BLOCK_ENTRIES[points.device.type] // len(points))
    while start < len(queries):
        block = queries[start : start + step] - centre
        try:
            values, rows[start : start + step] = _smallest(torch.addmm(norms, block, points.T, alpha=-2), k)
        except torch.OutOfMemoryError:
            if step == 1:
                raise
            step //= 2
            continue
        distances[start : start + step] = values + block.square().sum(dim=1, keepdim=True)
        start += step
    return distances.clamp_(min=0), rows


def _smallest(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`topk` of long rows in two steps: the k smallest lie in the k groups with the smallest minima."""
    count, groups = values.shape[1], values.shape[1] // GROUP
    if groups < 4 * k:
        return values.topk(k, largest=False)
    best = values[:, : groups * GROUP].unflatten(1, (GROUP, groups)).amin(dim=1).topk(k, largest=False).indices
    members = best[:, :, None] + groups * torch.arange(GROUP, device=values.device)
    left_over = torch.arange(groups * GROUP, count, device=values.device).expand(len(values), -1)
    columns = torch.cat([members.flatten(1), left_over], dim=1)
    found = values.gather(1, columns).topk(k, largest=False)
    return found.values, columns.gather(1, found.indices)


def faiss_search(points: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Search the points among themselves with an inverted file, on the GPU where FAISS has one."""
    import faiss

    array = np.ascontiguousarray((points - points.mean(dim=0)).cpu().numpy())
    count, dimensions = array.shape
    lists = max(1, min(int(math.sqrt(count)), count // FAISS_POINTS_PER_LIST))
    index = faiss.index_factory(dimensions, f"IVF{lists},Flat")
    faiss.extract_index_ivf(index).nprobe = min(lists, FAISS_PROBES)
    if points.is_cuda and _faiss_runs_on(points.device):
        resources = faiss.StandardGpuResources()
        index = faiss.index_cpu_to_gpu(resources, points.device.index, index)
    index.train(array)
    index.add(array)
    distances, rows = (torch.from_numpy(found).to(points.device) for found in index.search(array, k))
    missing = rows < 0
    # A missing neighbour points at the next row, so that it is neither invalid nor taken for the point itself.
    following = (torch.arange(count, device=points.device)[:, None] + 1) % count
    return distances.clamp(min=0).masked_fill(missing, math.inf), torch.where(missing, following, rows)


def faiss_installed() -> bool:
    return importlib.util.find_spec("faiss") is not None


def _faiss_runs_on(device: torch.device) -> bool:
    if not faiss_installed():
        return False
    import faiss

    return device.type == "cpu" or faiss.get_num_gpus() > 0
