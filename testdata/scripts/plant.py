"""A tiny job under PyTorch's profiler, with at most one planted fault."""
import argparse
import os
import time

import torch
import torch.distributed as dist
from torch import nn, profiler
from torch.utils.data import DataLoader, Dataset

STEPS = 10
OUTLIER_STEP = 7


class Batches(Dataset):
    """One ready batch, which takes a while to fetch."""

    def __init__(self, delay_s: float) -> None:
        self.delay_s = delay_s
        self.batch = torch.randn(16384, 256)

    def __len__(self) -> int:
        return 1000

    def __getitem__(self, index: int) -> torch.Tensor:
        if self.delay_s:
            time.sleep(self.delay_s)
        return self.batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("fault", choices=["clean", "loader", "outlier", "leak", "rank"])
    options = parser.parse_args()
    rank = int(os.environ.get("RANK", 0))
    torch.set_num_threads(1)
    model: nn.Module = nn.Linear(256, 256)
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    is_slow = options.fault == "loader" or (options.fault == "rank" and rank == 1)
    batches = iter(DataLoader(Batches(0.1 if is_slow else 0), batch_size=None))
    kept: list[torch.Tensor] = []
    with profiler.profile(
        schedule=profiler.schedule(wait=2, warmup=1, active=STEPS, repeat=1),
        on_trace_ready=profiler.tensorboard_trace_handler(options.folder, f"rank{rank}", True),
        profile_memory=True,
    ) as profile:
        for step in range(3 + STEPS):
            output = model(next(batches))
            optimizer.zero_grad()
            output.mean().backward()
            optimizer.step()
            if options.fault == "leak":
                kept.append(output[:1024].detach().clone())
            if options.fault == "outlier" and step == OUTLIER_STEP:
                time.sleep(0.5)
            profile.step()


if __name__ == "__main__":
    main()
