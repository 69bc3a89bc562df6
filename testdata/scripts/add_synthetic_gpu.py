"""Adds a made-up GPU to real CPU-only PyTorch traces, in place.

Each heavy operator gets a launch and a kernel of about its own length, and each gloo all-reduce
an NCCL kernel. The device calls itself "Synthetic GPU", so every screen says what it is.
"""
import gzip
import json
import sys
from pathlib import Path
from typing import Any

Event = dict[str, Any]

COMPUTE_STREAM, NCCL_STREAM = 7, 20
LAUNCH_US, QUEUE_US = 4.0, 9.0


def elementwise(functor: str) -> str:
    return (
        f"void at::native::vectorized_elementwise_kernel<4, at::native::{functor}<float>, "
        "std::array<char*, 3ul> >(int, std::array<char*, 3ul>)"
    )


KERNELS = {
    "aten::_convolution": "void cudnn::conv2d_forward_engine<float, 128, 5>(int, float const*)",
    "aten::convolution_backward": "void cudnn::conv2d_backward_engine<float, 128>(int, float*)",
    "aten::native_batch_norm": "void cudnn::batch_norm_forward<float, 512>(float const*)",
    "aten::native_batch_norm_backward": "void cudnn::batch_norm_backward<float, 512>(float*)",
    "aten::clamp_min": elementwise("ReluFunctor"),
    "aten::threshold_backward": elementwise("ThresholdFunctor"),
    "aten::addmm": "sgemm_128x64_tn",
    "aten::mm": "sgemm_128x64_nn",
    "aten::mean": "void at::native::reduce_kernel<512, at::native::MeanOps<float> >(float*)",
    "aten::mul_": elementwise("MulFunctor"),
    "aten::stack": "Memcpy HtoD (Pageable -> Device)",
    "gloo:all_reduce": "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
}


def launch_and_work(
    op: Event, device: int, correlation: int, free_at: dict[int, float]
) -> list[Event]:
    name = KERNELS[op["name"]]
    is_copy, is_collective = name.startswith("Memcpy"), name.startswith("nccl")
    stream = NCCL_STREAM if is_collective else COMPUTE_STREAM
    start = max(op["ts"] + QUEUE_US, free_at.get(stream, 0))
    length = 400.0 if is_copy else op["dur"] * (1 if is_collective else 0.97)
    free_at[stream] = start + length + 1
    args: Event = {"device": device, "stream": stream, "correlation": correlation}
    if is_copy:
        args["bytes"] = 32 * 3 * 32 * 32 * 4
    launch = {
        "ph": "X", "cat": "cuda_runtime",
        "name": "cudaMemcpyAsync" if is_copy else "cudaLaunchKernel",
        "pid": op["pid"], "tid": op["tid"], "ts": op["ts"], "dur": op["room"],
        "args": {"correlation": correlation},
    }
    work = {
        "ph": "X", "cat": "gpu_memcpy" if is_copy else "kernel", "name": name,
        "pid": device, "tid": stream, "ts": round(start, 3), "dur": round(length, 3), "args": args,
    }
    return [launch, work]


def add_gpu(trace: Event) -> None:
    device = trace.get("distributedInfo", {}).get("rank", 0)
    slices = sorted((e for e in trace["traceEvents"] if e["ph"] == "X"), key=lambda e: e["ts"])
    free_at: dict[int, float] = {}
    for index, op in enumerate(slices):
        if op["name"] not in KERNELS:
            continue
        # The launch has to end before the operator's first child starts.
        later = (e["ts"] for e in slices[index + 1:] if e["tid"] == op["tid"])
        room = min(LAUNCH_US, op["dur"] / 2, (next(later, op["ts"] + LAUNCH_US) - op["ts"]) / 2)
        trace["traceEvents"] += launch_and_work(
            {**op, "room": round(room, 3)}, device, index + 1, free_at
        )
    trace["deviceProperties"] = [{"id": device, "name": "Synthetic GPU"}]


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        trace = json.loads(gzip.decompress(path.read_bytes()))
        add_gpu(trace)
        path.write_bytes(gzip.compress(json.dumps(trace, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main()
