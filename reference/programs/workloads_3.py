"""A third family of workloads for corun.py: streams, graphs, copies, sorting and attention."""
from typing import Callable

import torch
import torchvision
import transformers

from common_steps import Step, training


def convnext_fp32() -> Step:
    model = torchvision.models.convnext_tiny().cuda().eval()
    images = torch.randn(32, 3, 224, 224).pin_memory()
    return torch.no_grad()(lambda: model(images.cuda(non_blocking=True)))


def resnet34_graph() -> Step:
    model = torchvision.models.resnet34().cuda().half().eval()
    images = torch.randn(8, 3, 224, 224, device="cuda").half()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        for _ in range(3):
            model(images)
        with torch.cuda.graph(graph):
            output = model(images)
    return lambda: (graph.replay(), model, images, output)


def gpt2_training() -> Step:
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6)).cuda()
    tokens = torch.randint(0, 50000, (8, 1024), device="cuda")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    return training(optimizer, lambda: model(tokens, labels=tokens).loss)


def attention() -> Step:
    q, k, v = torch.randn(3, 8, 16, 4096, 128, device="cuda", dtype=torch.float16)
    return lambda: [torch.nn.functional.scaled_dot_product_attention(q, k, v) for _ in range(4)]


def gather_and_sort() -> Step:
    table = torch.randn(1 << 22, 64, device="cuda")
    rows = torch.randint(0, 1 << 22, (1 << 22,), device="cuda")
    return lambda: [table[rows].sum(1).sort().values.cumsum(0) for _ in range(2)]


def two_streams() -> Step:
    host = torch.randn(2, 4096, 4096).pin_memory()
    streams = [torch.cuda.Stream() for _ in host]

    def step() -> None:
        for stream, part in zip(streams, host):
            with torch.cuda.stream(stream):
                a = part.cuda(non_blocking=True)
                for _ in range(3):
                    a = torch.fft.irfft2(torch.fft.rfft2(a))
                part.copy_(a, non_blocking=True)

    return step


WORKLOADS: dict[str, Callable[[], Step]] = {
    "convnext_fp32": convnext_fp32,
    "resnet34_graph": resnet34_graph,
    "gpt2_training": gpt2_training,
    "attention": attention,
    "gather_and_sort": gather_and_sort,
    "two_streams": two_streams,
}
