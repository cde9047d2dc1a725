"""Takes PyTorch profiler traces of jobs that use NCCL, with all their ranks on one GPU.

    ranks.py OUTPUT_DIR resnet50|collectives

NCCL refuses two ranks on one GPU, so each says that it is a host of its own, and they talk over the loopback interface.
The times of NCCL's kernels therefore say nothing of any real network. Start the MPS daemon first, or a rank that waits
takes time slices from the others.
"""
import gzip
import json
import os
import pathlib
import sys
import tempfile
from typing import Any

import torch
import torch.distributed as dist
import torchvision

from common_steps import Step, training

KEPT_CATEGORIES = {"kernel", "gpu_memcpy", "gpu_memset", "cuda_runtime", "cuda_driver", "cuda_sync"}
KEPT_RANGES = ("ProfilerStep", "record_param_comms", "nccl:")


def resnet50(rank: int) -> Step:
    """Data-parallel training. Rank 1 has almost no work, so that rank 0 has the GPU nearly to itself."""
    network = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    model = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    batch, side = (256, 224) if rank == 0 else (2, 32)
    images = torch.randn(batch, 3, side, side, device="cuda").to(memory_format=torch.channels_last)
    labels = torch.randint(1000, (batch,), device="cuda")
    return training(optimizer, lambda: torch.nn.functional.cross_entropy(model(images), labels))


def collectives(rank: int) -> Step:
    """One call of each kind between three ranks."""
    outer = dist.new_group([0, 2])

    def floats(count: int) -> torch.Tensor:
        return torch.ones(count, device="cuda")

    def step() -> None:
        dist.all_reduce(floats(3000))
        dist.all_gather_into_tensor(floats(6000), floats(2000))
        dist.reduce_scatter_tensor(floats(3000), floats(9000))
        dist.broadcast(floats(500).half(), 1)
        dist.reduce(floats(700), 2)
        dist.all_to_all_single(floats(300 * (rank + 1)), floats(600), [100 * (rank + 1)] * 3, [100, 200, 300])
        if rank != 1:
            dist.all_reduce(floats(40), group=outer)
        if rank == 0:
            dist.send(floats(50), 2, group=outer)
        if rank == 2:
            dist.recv(floats(50), 0, group=outer)
        ring = [dist.P2POp(dist.isend, floats(60), (rank + 1) % 3), dist.P2POp(dist.irecv, floats(60), (rank - 1) % 3)]
        for request in dist.batch_isend_irecv(ring):
            request.wait()
        dist.barrier()

    return step


JOBS = {"resnet50": (resnet50, 2), "collectives": (collectives, 3)}


def is_kept(event: dict[str, Any]) -> bool:
    is_host_range = event.get("cat") in ("cpu_op", "user_annotation") and event["name"].startswith(KEPT_RANGES)
    return is_host_range or event.get("cat") in KEPT_CATEGORIES


def save(profile: Any, path: pathlib.Path) -> None:
    with tempfile.NamedTemporaryFile(suffix=".json") as whole:
        profile.export_chrome_trace(whole.name)
        trace = json.loads(pathlib.Path(whole.name).read_text())
    kept = {key: trace[key] for key in ("deviceProperties", "distributedInfo")}
    kept["traceEvents"] = [event for event in trace["traceEvents"] if is_kept(event)]
    path.write_bytes(gzip.compress(json.dumps(kept, separators=(",", ":")).encode()))


def run_rank(rank: int, output: pathlib.Path, job: str, meeting_place: str) -> None:
    os.environ.update(NCCL_HOSTID=f"rank{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    make_step, ranks = JOBS[job]
    torch.set_num_threads(1)
    torch.cuda.set_device(0)
    dist.init_process_group("nccl", init_method=f"file://{meeting_place}", rank=rank, world_size=ranks)
    step = make_step(rank)
    with torch.profiler.profile(
            schedule=torch.profiler.schedule(wait=4, warmup=2, active=2),
            experimental_config=torch._C._profiler._ExperimentalConfig(enable_cuda_sync_events=True),
            on_trace_ready=lambda profile: save(profile, output / f"{job}_rank{rank}.json.gz")) as profile:
        for _ in range(8):
            step()
            torch.cuda.synchronize()
            profile.step()
    print(job, "rank", rank, "reserved", torch.cuda.max_memory_reserved() >> 20, "MiB")
    dist.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        arguments = (pathlib.Path(sys.argv[1]), sys.argv[2], f"{folder}/meeting")
        torch.multiprocessing.spawn(run_rank, arguments, nprocs=JOBS[sys.argv[2]][1])
