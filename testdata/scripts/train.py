"""A small CNN job under PyTorch's profiler. record.sh runs it to make the fixtures."""
import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn, profiler
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter


class Images(Dataset):
    """Random images, each of which takes a while to decode."""

    def __init__(self, decode_s: float) -> None:
        self.decode_s = decode_s

    def __len__(self) -> int:
        return 100_000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        until = time.perf_counter() + self.decode_s
        while time.perf_counter() < until:
            pass
        label = index % 10
        return torch.randn(3, 32, 32).add_(label / 8), label


def make_model(blocks: int) -> nn.Module:
    layers: list[nn.Module] = []
    for block in range(blocks):
        layers += [nn.Conv2d(32 if block else 3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10))


def save_answers(profile: profiler.profile, path: Path) -> None:
    rows = {
        row.key: {
            "count": row.count,
            "total_ns": round(row.cpu_time_total * 1000),
            "self_ns": round(row.self_cpu_time_total * 1000),
        }
        for row in profile.key_averages()
        if row.key.startswith(("aten::", "autograd::", "Optimizer.", "ProfilerStep"))
    }
    path.write_text(json.dumps(rows, separators=(",", ":")) + "\n")


def log(writer: SummaryWriter, step: int, loss: float, model: nn.Module) -> None:
    writer.add_scalar("train/loss", loss, step)
    writer.add_scalar("train/weight_norm", sum(float(p.norm()) for p in model.parameters()), step)
    if step % 25 == 12:
        with tempfile.TemporaryFile(dir=".") as checkpoint:
            torch.save([model.state_dict(), torch.zeros(2**22)], checkpoint)
            os.fsync(checkpoint.fileno())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--blocks", type=int, default=1)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--decode-ms", type=float, default=0)
    parser.add_argument("--wait", type=int, default=1, help="steps between captures")
    parser.add_argument("--active", type=int, default=2, help="steps in a capture")
    parser.add_argument("--captures", type=int, default=1)
    parser.add_argument("--stacks", action="store_true")
    parser.add_argument("--logs", action="store_true", help="write scalars and checkpoints")
    parser.add_argument("--answers", type=Path, help="where to save key_averages()")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    rank = int(os.environ.get("RANK", 0))
    torch.manual_seed(rank)
    torch.set_num_threads(1)
    model = make_model(options.blocks)
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
        model = nn.parallel.DistributedDataParallel(model, broadcast_buffers=False)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    batches = iter(DataLoader(Images(options.decode_ms / 1000), batch_size=options.batch))
    writer = SummaryWriter(options.folder, flush_secs=1) if options.logs and not rank else None
    with profiler.profile(
        schedule=profiler.schedule(
            wait=options.wait, warmup=1, active=options.active, repeat=options.captures
        ),
        on_trace_ready=profiler.tensorboard_trace_handler(options.folder, f"rank{rank}", True),
        record_shapes=True,
        profile_memory=True,
        with_stack=options.stacks,
    ) as profile:
        for step in range((options.wait + 1 + options.active) * options.captures):
            images, labels = next(batches)
            with profiler.record_function("forward"):
                loss = nn.functional.cross_entropy(model(images), labels)
            with profiler.record_function("backward"):
                optimizer.zero_grad()
                loss.backward()
            optimizer.step()
            if writer:
                log(writer, step, loss.item(), model)
            profile.step()
    if writer:
        writer.close()
    if options.answers:
        save_answers(profile, options.answers)


if __name__ == "__main__":
    main()
