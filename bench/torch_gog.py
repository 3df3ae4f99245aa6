"""GOG as a PyTorch user would write it: every step batched on the device, and torch.linalg.eigh for the logarithms."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as functional
from torch import Tensor

PATCH, STRIDE, STRIPS, EPSILON = 5, 2, 7, 1e-3
# cuSOLVER's batched solver fails on much larger batches.
MATRICES_PER_CALL = 24_576


def _gradients(image: Tensor) -> Tensor:
    r, g, b = image.long().unbind(-1)
    luma = torch.div(65481 * r + 128553 * g + 24966 * b + 127500, 255000, rounding_mode="floor")
    padded = functional.pad(luma / 235, (1, 1, 1, 1))
    right, up = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, :-2, 1:-1] - padded[:, 2:, 1:-1]
    position = torch.atan2(right, up) / (math.pi / 2) + 2
    gap = ((position[..., None] - torch.arange(4, device=image.device) + 2) % 4 - 2).abs()
    return torch.hypot(right, up)[..., None] * (1 - gap).clamp(min=0)


def _colors(image: Tensor) -> list[Tensor]:
    levels = image.float()
    rgb = levels / 255
    linear = torch.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = rgb.new_tensor(
        [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
    )
    xyz = linear @ to_xyz.T / to_xyz.sum(1)
    x, y, z = torch.where(xyz > (6 / 29) ** 3, xyz ** (1 / 3), xyz * 841 / 108 + 4 / 29).unbind(-1)
    lab = torch.stack([1.16 * y - 0.16, 5 * (x - y) + 0.5, 2 * (y - z) + 0.5], -1)
    r, g, b = levels.unbind(-1)
    value = levels.amax(-1)
    chroma = value - levels.amin(-1)
    turn = torch.where(r == value, g - b, torch.where(g == value, 2 * chroma + b - r, 4 * chroma + r - g))
    hsv = torch.stack([turn / (6 * chroma).clamp(min=1) % 1, chroma / value.clamp(min=1), value / 255], -1)
    return [rgb, lab, hsv, levels[..., :2] / levels.sum(-1, keepdim=True).clamp(min=1)]


def _flatten(mean: Tensor, covariance: Tensor) -> Tensor:
    """In double precision: in single, the Gaussian embedding's small eigenvalues are lost."""
    d = mean.shape[-1]
    ridge = EPSILON * covariance.diagonal(0, -2, -1).sum(-1).clamp(min=1e-2)
    lifted = functional.pad(mean, (0, 1), value=1.0).double()
    matrices = lifted[..., :, None] * lifted[..., None, :]
    matrices[..., :d, :d] += covariance + ridge[..., None, None] * torch.eye(d, device=mean.device)
    spectra = [torch.linalg.eigh(part) for part in matrices.reshape(-1, d + 1, d + 1).split(MATRICES_PER_CALL)]
    logs, vectors = torch.cat([s[0] for s in spectra]).log().float(), torch.cat([s[1] for s in spectra]).float()
    log = (vectors * (logs - logs.mean(-1, keepdim=True))[:, None]) @ vectors.mT
    row, col = torch.triu_indices(d + 1, d + 1, device=mean.device)
    return (log[:, row, col] * torch.where(row == col, 1.0, math.sqrt(2))).reshape(*mean.shape[:-1], -1)


def _windows(features: Tensor) -> Tensor:
    padded = functional.pad(features, (0, 0, *[PATCH // 2] * 4))
    return padded.unfold(1, PATCH, STRIDE).unfold(2, PATCH, STRIDE).flatten(-2)


def _block(features: Tensor) -> Tensor:
    pixels, inside = _windows(features), _windows(torch.ones_like(features[:1, ..., :1]))
    count = inside.sum(-1, keepdim=True)
    mean = pixels.sum(-1, keepdim=True) / count
    centered = (pixels - mean) * inside
    patches = _flatten(mean[..., 0], centered @ centered.mT / (count - 1))

    rows, cols = patches.shape[1:3]
    half = rows // (STRIPS + 1)
    column = torch.exp(-((torch.arange(1, cols + 1, device=features.device) - cols / 2) ** 2) / (2 * (cols / 4) ** 2))
    weight = column.repeat(2 * half) / (2 * half * column.sum())
    strips = patches.flatten(1, 2).unfold(1, 2 * half * cols, half * cols)
    mean = strips @ weight
    centered = strips - mean[..., None]
    return _flatten(mean, (centered * weight) @ centered.mT).flatten(1)


def describe(images: Tensor) -> Tensor:
    """From N x H x W x 3 bytes."""
    count, height, width, _ = images.shape
    y = (torch.arange(1, height + 1, device=images.device) / height)[:, None, None].expand(count, height, width, 1)
    gradients = _gradients(images)
    return torch.cat([_block(torch.cat([y, gradients, color], -1)) for color in _colors(images)], 1)
