"""The plant map: a conditional random field over a grid, solved by mean field (Eq. 18-20)."""

from functools import cache

import cv2
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.pixels import Pixels, resize
from engine.pmjdm.boxes import centres_and_sizes
from engine.pmjdm.config import CrfSettings

_STEP = 2  # cells between neighbours: twice the reach for the same cost
_COLOUR_BIN = (32, 10, 10)  # Lab; light varies more within a leaf than hue does
_FLOOR = 1e-3


def plant_probabilities(
    image: Pixels, boxes: Tensor, scores: Tensor, crops: Tensor, settings: CrfSettings, smooth: bool
) -> tuple[Tensor, Tensor]:
    """The grid's probabilities, cells x (background, crops...), and each region's crops read back from it."""
    lab = cv2.cvtColor(resize(image, settings.side, settings.side), cv2.COLOR_RGB2Lab)
    colours = torch.from_numpy(lab).float()
    footprints = _footprints(boxes, settings.side)
    grid = _preliminary(colours, footprints, scores, crops)
    if not smooth:
        return grid, crops
    grid = mean_field(-grid.log(), *pairwise_kernel(colours, settings), settings.weight, settings.iterations)
    in_regions = footprints @ grid[:, 1:]
    return grid, in_regions / in_regions.sum(1, keepdim=True).clamp(min=1e-12)


def pairwise_kernel(colours: Tensor, settings: CrfSettings) -> tuple[Tensor, Tensor]:
    """Eq. 19 for H x W x 3 colours: each cell's neighbours and their kernel values, both cells x K."""
    neighbours, distances = _neighbourhood(len(colours), settings.radius)
    reach = settings.radius * _STEP
    planes = colours.permute(2, 0, 1)
    window = F.unfold(planes[:, None], 2 * settings.radius + 1, _STEP, reach)
    differences = window.sub_(planes.flatten(1)[:, None]).square_().sum(0).T
    exponent = distances / (2 * settings.position_sigma**2) + differences / (2 * settings.colour_sigma**2)
    # The cap keeps exp out of the subnormal range, where a CPU is a hundred times slower.
    return neighbours, exponent.clamp_(max=30).neg_().exp_()


def mean_field(unary: Tensor, neighbours: Tensor, kernel: Tensor, weight: float, iterations: int) -> Tensor:
    """Eq. 20. With Potts compatibility, paying for other labels equals being paid for the same one."""
    kernel = (kernel * (weight / (kernel.sum(1, keepdim=True) + 1))).contiguous()
    belief = _softmax(-unary)
    for _ in range(iterations):
        agreement = F.embedding_bag(neighbours, belief, per_sample_weights=kernel, mode="sum")
        belief = _softmax(agreement - unary)
    return belief


def _softmax(energies: Tensor) -> Tensor:
    """Ten times as fast as torch's on rows this short. The energies are too small to overflow."""
    weights = energies.exp()
    return weights / weights.sum(1, keepdim=True)


@cache
def _neighbourhood(side: int, radius: int) -> tuple[Tensor, Tensor]:
    """Indices and squared distances; the cell itself and places off the grid are infinitely far."""
    steps = torch.arange(-radius, radius + 1) * _STEP
    offsets = torch.cartesian_prod(steps, steps)
    places = torch.cartesian_prod(torch.arange(side), torch.arange(side))[:, None] + offsets
    usable = ((places >= 0) & (places < side)).all(-1) & offsets.any(-1)
    places = places.clamp(0, side - 1)
    return places[..., 0] * side + places[..., 1], offsets.square().sum(-1).where(usable, torch.inf)


def _footprints(boxes: Tensor, side: int) -> Tensor:
    """R x cells: 1 in the middle of a box, falling towards its edges and more so towards its corners."""
    centres, sizes = centres_and_sizes(boxes)
    steps = (torch.arange(side) + 0.5) / side
    reach = (steps - centres[..., None]).abs() / (sizes[..., None] / 2).clamp(min=1 / side)
    across, down = (1 - (reach / 1.15) ** 3).clamp(min=0).unbind(1)
    return (down[:, :, None] * across[:, None]).flatten(1)


def _preliminary(colours: Tensor, footprints: Tensor, scores: Tensor, crops: Tensor) -> Tensor:
    """The probabilities behind Eq. 18. There are no masks, so leaf colour is learnt per photo."""
    weighted = footprints * scores[:, None]
    prior = (footprints * (2 * scores[:, None]).clamp(max=1)).amax(0).clamp(_FLOOR, 0.9)
    bins = (colours.flatten(0, 1) / torch.tensor(_COLOUR_BIN)).long() @ torch.tensor([1024, 32, 1])
    leaf = prior
    for _ in range(3):
        inside, outside = (
            torch.bincount(bins, mass)[bins] / mass.sum() for mass in (leaf**2, (1 - leaf) ** 2)
        )
        leaf = (prior.logit() + ((inside + 1e-4) / (outside + 1e-4)).log().clamp(-4, 3)).sigmoid()
    shares = weighted.T @ crops + 1e-9
    shares = shares / shares.sum(1, keepdim=True)
    return torch.cat([1 - leaf[:, None], leaf[:, None] * shares], 1).clamp(min=_FLOOR**2)
