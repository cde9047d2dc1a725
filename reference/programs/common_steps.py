"""The kinds of step that several workloads share. Weights and inputs are random."""
import time
from typing import Callable

import torch
import torchvision

Step = Callable[[], object]


def vision_inference(name: str, batch: int, pause_s: float = 0) -> Step:
    model = torchvision.models.get_model(name).cuda().half().eval()
    images = torch.randn(batch, 3, 224, 224).half().pin_memory()

    @torch.no_grad()
    def step() -> None:
        if pause_s:
            time.sleep(pause_s)
        model(images.cuda(non_blocking=True))

    return step


def training(optimizer: torch.optim.Optimizer, loss: Callable[[], torch.Tensor]) -> Step:
    """In mixed precision."""
    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            value = loss()
        value.backward()
        optimizer.step()

    return step
