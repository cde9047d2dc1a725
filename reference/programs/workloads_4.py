"""A fourth family of workloads for corun.py, with the same roles as those of workloads.py."""
from typing import Callable

import torch
import torchvision

from common_steps import Step, training, vision_inference


def vit_training() -> Step:
    model = torchvision.models.vit_b_16().cuda()
    images = torch.randn(64, 3, 224, 224, device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    return training(optimizer, lambda: model(images).logsumexp(1).mean())


def matmul_fp64() -> Step:
    a = torch.randn(3072, 3072, device="cuda", dtype=torch.float64)
    return lambda: [a @ a for _ in range(8)]


def softmax() -> Step:
    a = torch.randn(1 << 17, 1024, device="cuda")
    return lambda: [a.softmax(1) for _ in range(16)]


WORKLOADS: dict[str, Callable[[], Step]] = {
    "efficientnet_batch128": lambda: vision_inference("efficientnet_b0", 128),
    "mobilenet_batch1": lambda: vision_inference("mobilenet_v3_small", 1),
    "vit_training": vit_training,
    "matmul_fp64": matmul_fp64,
    "softmax": softmax,
    "resnext_paced": lambda: vision_inference("resnext50_32x4d", 48, pause_s=0.01),
}
