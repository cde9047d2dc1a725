"""Repeats one of the two simplest workloads of ../programs/workloads.py for ever: steps.py matmul_fp32|elementwise"""
import sys

import torch

multiplies = sys.argv[1] == "matmul_fp32"
a, b, c = torch.randn((3, 4096, 4096) if multiplies else (3, 1 << 27), device="cuda")
while True:
    for _ in range(4 if multiplies else 16):
        torch.mm(a, a) if multiplies else torch.add(a, b, out=c)
    torch.cuda.synchronize()
