"""A made-up profile with one GPU and one TPU, written with the XPlane schema's own encoder."""
from pathlib import Path
from typing import Any

from tensorflow.tsl.profiler.protobuf import xplane_pb2

PS_PER_US = 10**6


def id_of(table: Any, name: str) -> int:
    key = next((key for key in table if table[key].name == name), len(table) + 1)
    table[key].id, table[key].name = key, name
    return key


def add_stats(plane: Any, stats: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        stat = stats.add(metadata_id=id_of(plane.stat_metadata, name))
        if isinstance(value, str):
            stat.ref_value = id_of(plane.stat_metadata, value)
        elif isinstance(value, float):
            stat.double_value = value
        else:
            stat.int64_value = value


def add_line(plane: Any, name: str, *events: tuple[str, int, int, dict[str, Any]]) -> None:
    line = plane.lines.add(id=len(plane.lines), name=name, timestamp_ns=1000)
    for event_name, start_us, length_us, stats in events:
        event = line.events.add(
            metadata_id=id_of(plane.event_metadata, event_name),
            offset_ps=start_us * PS_PER_US,
            duration_ps=length_us * PS_PER_US,
        )
        add_stats(plane, event.stats, stats)


def describe_hlo(plane: Any, name: str, **stats: Any) -> str:
    statement = f"%{name} = f32[8,128] ..."
    metadata = plane.event_metadata[id_of(plane.event_metadata, statement)]
    metadata.display_name = name
    add_stats(plane, metadata.stats, stats)
    return statement


def main() -> None:
    space = xplane_pb2.XSpace(hostnames=["synthetic"])
    memory = {"allocator_name": "GPU_0_bfc", "bytes_allocated": 4096, "bytes_reserved": 1024}
    add_line(
        space.planes.add(name="/host:CPU"), "python",
        ("train", 0, 1000, {"step_num": 7, "_r": 1}),
        ("cuLaunchKernel", 10, 5, {"correlation_id": 1}),
        ("MemoryAllocation", 20, 0, memory),
    )
    gpu = space.planes.add(name="/device:GPU:0")
    add_line(
        gpu, "Stream #14(Compute)",
        ("void gemm<float>(int)", 100, 200, {"correlation_id": 1}),
        ("ncclDevKernel_AllReduce", 300, 100, {}),
        ("MemcpyH2D", 500, 50, {"memcpy_details": "size:1048576 dest:0"}),
    )
    add_line(gpu, "XLA Ops", ("dot.1", 100, 450, {}))
    space.planes.add(name="/device:GPU:1")

    tpu = space.planes.add(name="/device:TPU:0")
    add_stats(tpu, tpu.stats, {"peak_teraflops_per_second": 100.0})
    add_line(tpu, "XLA Modules", ("jit_step", 0, 900, {}))
    add_line(
        tpu, "XLA Ops",
        (describe_hlo(tpu, "while", hlo_category="while"), 0, 700, {}),
        (describe_hlo(tpu, "fusion.1", hlo_category="convolution", flops=5 * 10**9), 0, 100, {}),
        (describe_hlo(tpu, "copy-done", hlo_category="copy-done"), 100, 550, {}),
        (describe_hlo(tpu, "all-reduce", hlo_category="all-reduce"), 700, 80, {}),
    )
    task = space.planes.add(name="Task Environment")
    add_stats(task, task.stats, {"profile_start_time": 1_700_000_000 * 10**9})
    Path("synthetic_xplane").mkdir()
    Path("synthetic_xplane/synthetic.xplane.pb").write_bytes(space.SerializeToString())


if __name__ == "__main__":
    main()
