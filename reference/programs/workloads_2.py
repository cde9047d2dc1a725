"""A second family of workloads for corun.py: other models, precisions and batch sizes than workloads.py has."""
import time
from typing import Callable

import torch
import torchvision
import transformers

Step = Callable[[], object]


def vision_inference(name: str, batch: int, dtype: torch.dtype, pause_s: float = 0) -> Step:
    model = torchvision.models.get_model(name).to("cuda", dtype).eval()
    images = torch.randn(batch, 3, 224, 224).to(dtype).pin_memory()

    @torch.no_grad()
    def step() -> None:
        if pause_s:
            time.sleep(pause_s)
        model(images.cuda(non_blocking=True))

    return step


def gpt2_decoding() -> Step:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).cuda().half().eval()
    tokens = torch.randint(0, 50000, (4, 1), device="cuda")
    return torch.no_grad()(lambda: model(tokens).logits.argmax(-1).cpu())


def resnet50_training() -> Step:
    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    images = torch.randn(96, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
    labels = torch.randint(0, 1000, (96,), device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()

    return step


def matmul_bf16() -> Step:
    a = torch.randn(6144, 6144, device="cuda", dtype=torch.bfloat16)
    return lambda: [a @ a for _ in range(10)]


def reductions() -> Step:
    a = torch.randn(1 << 15, 4096, device="cuda")
    return lambda: [(a.softmax(1), a.sum(1), torch.nn.functional.layer_norm(a, (4096,)), a.amax(0)) for _ in range(4)]


WORKLOADS: dict[str, Callable[[], Step]] = {
    "vit_batch64": lambda: vision_inference("vit_b_16", 64, torch.float16),
    "gpt2_decoding": gpt2_decoding,
    "resnet50_training": resnet50_training,
    "matmul_bf16": matmul_bf16,
    "reductions": reductions,
    "mobilenet_paced": lambda: vision_inference("mobilenet_v2", 64, torch.float16, pause_s=0.005),
}
