"""A compiled step that meets a new shape long after warm-up, in PyTorch and in JAX."""
import os

import jax
import torch
from torch import profiler

FIRST_PROFILED, NEW_SHAPE_AT, STEPS = 3, 7, 10


def rows_at(step: int) -> int:
    return 320 if step >= NEW_SHAPE_AT else 256


def run_torch() -> None:
    os.makedirs("recompile/torch")
    weight = torch.randn(1024, 1024)
    compiled = torch.compile(lambda x: (x @ weight).relu(), backend="eager", dynamic=False)
    with profiler.profile(
        schedule=profiler.schedule(wait=2, warmup=1, active=STEPS - FIRST_PROFILED, repeat=1),
        on_trace_ready=lambda done: done.export_chrome_trace("recompile/torch/trace.json"),
    ) as running:
        for step in range(STEPS):
            compiled(torch.ones(rows_at(step), 1024))
            running.step()


def run_jax() -> None:
    weight = jax.numpy.ones((1024, 1024))
    batches = [jax.numpy.ones((rows_at(step), 1024)) for step in range(STEPS)]
    compiled = jax.jit(lambda x, w: jax.nn.relu(x @ w))
    compiled(batches[0], weight).block_until_ready()
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.enable_hlo_proto = False
    with jax.profiler.trace("recompile/jax", profiler_options=options):
        for step in range(FIRST_PROFILED, STEPS):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                compiled(batches[step], weight).block_until_ready()


if __name__ == "__main__":
    run_torch()
    run_jax()
