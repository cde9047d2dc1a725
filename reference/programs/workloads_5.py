"""A fifth family of workloads for corun.py: language models, a recurrent network, embeddings and convolutions."""
import time
from typing import Callable

import torch
import transformers

from common_steps import Step


def llama_prefill() -> Step:
    config = transformers.LlamaConfig(hidden_size=2048, intermediate_size=5632, num_hidden_layers=6,
                                      num_attention_heads=16)
    with torch.device("cuda"):
        model = transformers.LlamaModel(config).bfloat16().eval()
    tokens = torch.randint(0, 30000, (4, 2048), device="cuda")
    return torch.no_grad()(lambda: model(tokens, use_cache=False))


def matrix_vector() -> Step:
    weights = torch.randn(24, 8192, 8192, device="cuda", dtype=torch.float16)
    vector = torch.randn(1, 8192, device="cuda", dtype=torch.float16)
    return lambda: [torch.nn.functional.linear(vector, layer).relu() for _ in range(2) for layer in weights]


def lstm_training() -> Step:
    model = torch.nn.LSTM(1024, 1024, 2).cuda()
    sequence = torch.randn(64, 256, 1024, device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def step() -> None:
        optimizer.zero_grad()
        model(sequence)[0].square().mean().backward()
        optimizer.step()

    return step


def convolution_3d() -> Step:
    layer = torch.nn.Conv3d(64, 64, 3, padding=1).cuda()
    volume = torch.randn(4, 64, 64, 64, 64, device="cuda")
    return torch.no_grad()(lambda: [layer(volume) for _ in range(4)])


def embedding_bags() -> Step:
    table = torch.nn.EmbeddingBag(1 << 22, 128, device="cuda")
    rows = torch.randint(0, 1 << 22, (1 << 15, 40), device="cuda")
    return torch.no_grad()(lambda: [table(rows) for _ in range(8)])


def bert_paced() -> Step:
    model = transformers.BertModel(transformers.BertConfig()).cuda().half().eval()
    tokens = torch.randint(0, 30000, (48, 384))

    @torch.no_grad()
    def step() -> None:
        time.sleep(0.006)
        model(tokens.cuda()).pooler_output.cpu()

    return step


WORKLOADS: dict[str, Callable[[], Step]] = {
    "llama_prefill": llama_prefill,
    "matrix_vector": matrix_vector,
    "lstm_training": lstm_training,
    "convolution_3d": convolution_3d,
    "embedding_bags": embedding_bags,
    "bert_paced": bert_paced,
}
