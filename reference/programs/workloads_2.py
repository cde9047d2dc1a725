"""A second family of workloads for corun.py: other models, precisions and batch sizes than workloads.py has."""
from typing import Callable

import torch
import torchvision
import transformers

from common_steps import Step, training, vision_inference


def gpt2_decoding() -> Step:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).cuda().half().eval()
    tokens = torch.randint(0, 50000, (4, 1), device="cuda")
    return torch.no_grad()(lambda: model(tokens).logits.argmax(-1).cpu())


def resnet50_training() -> Step:
    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    images = torch.randn(96, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
    labels = torch.randint(0, 1000, (96,), device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    return training(optimizer, lambda: torch.nn.functional.cross_entropy(model(images), labels))


def matmul_bf16() -> Step:
    a = torch.randn(6144, 6144, device="cuda", dtype=torch.bfloat16)
    return lambda: [a @ a for _ in range(10)]


def reductions() -> Step:
    a = torch.randn(1 << 15, 4096, device="cuda")
    return lambda: [(a.softmax(1), a.sum(1), torch.nn.functional.layer_norm(a, (4096,)), a.amax(0)) for _ in range(4)]


WORKLOADS: dict[str, Callable[[], Step]] = {
    "vit_batch64": lambda: vision_inference("vit_b_16", 64),
    "gpt2_decoding": gpt2_decoding,
    "resnet50_training": resnet50_training,
    "matmul_bf16": matmul_bf16,
    "reductions": reductions,
    "mobilenet_paced": lambda: vision_inference("mobilenet_v2", 64, pause_s=0.005),
}
