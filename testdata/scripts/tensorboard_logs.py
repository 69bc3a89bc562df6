"""Event files and profiles from their real producers: tensorboard_logs.py torch|keras|tf1|jax"""
import json
import sys
from pathlib import Path


def with_torch() -> None:
    import torch
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter("scalars") as writer:
        for step in range(60):
            writer.add_scalar("loss", 100 if step == 17 else 2 / (step + 1), step)
            writer.add_scalar("tensor_form", step / 4, step, new_style=True)
            writer.add_scalar("grad_norm", float("nan") if step == 30 else 1 + step % 3, step)
        writer.add_histogram("weights", torch.arange(100.0), 0)
        writer.add_image("sample", torch.zeros(3, 4, 4), 0)
    with SummaryWriter("scalars/eval") as writer:
        for step in range(0, 60, 10):
            writer.add_scalar("loss", 3 / (step + 1), step)
    with SummaryWriter("scalars", purge_step=40) as writer:
        for step in range(40, 100):
            writer.add_scalar("loss", 2 / (step + 1), step)


def save_xplane_answers(folder: str) -> None:
    """Count and total picoseconds of each host event, by the schema's own decoder."""
    from tensorflow.tsl.profiler.protobuf import xplane_pb2

    space = xplane_pb2.XSpace.FromString(next(Path(folder).rglob("*.xplane.pb")).read_bytes())
    rows: dict[str, list[int]] = {}
    for plane in space.planes:
        for event in (event for line in plane.lines for event in line.events):
            metadata = plane.event_metadata[event.metadata_id]
            row = rows.setdefault(metadata.display_name or metadata.name, [0, 0])
            row[0] += 1
            row[1] += event.duration_ps
    Path(f"{folder}.json").write_text(json.dumps(rows, separators=(",", ":")) + "\n")


def with_keras() -> None:
    import tensorflow as tf

    model = tf.keras.Sequential([tf.keras.layers.Dense(16, "relu"), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    data = (tf.random.normal([64, 8]), tf.random.normal([64, 1]))
    batches = iter(tf.data.Dataset.from_tensor_slices(data).repeat().batch(16))
    model.train_on_batch(*next(batches))
    with tf.summary.create_file_writer("keras/train").as_default():
        with tf.profiler.experimental.Profile("keras"):
            for step in range(3):
                with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                    loss = model.train_on_batch(*next(batches))
                tf.summary.scalar("loss", loss, step)
        tf.summary.text("note", "no scalar", 0)
    save_xplane_answers("keras")


def with_tf1() -> None:
    import tensorflow.compat.v1 as tf
    from tensorflow.python.client import timeline

    tf.disable_eager_execution()
    weights = tf.Variable(tf.ones([64, 64]))
    loss = tf.reduce_mean(tf.matmul(weights, weights))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    summary = tf.summary.scalar("loss", loss)
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    with tf.Session() as session, tf.summary.FileWriter("tf1") as writer:
        session.run(tf.global_variables_initializer())
        for step in range(2):
            metadata = tf.RunMetadata()
            _, values = session.run([train, summary], options=options, run_metadata=metadata)
            writer.add_summary(values, step)
            writer.add_run_metadata(metadata, f"step{step}", step)
    trace = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format()
    Path("tf1/timeline.json").write_text(trace)


def with_jax() -> None:
    import jax

    square = jax.jit(lambda matrix: jax.numpy.tanh(matrix @ matrix))
    matrix = square(jax.numpy.ones((128, 128)))
    options = jax.profiler.ProfileOptions()
    options.enable_hlo_proto = False
    with jax.profiler.trace("jax", profiler_options=options):
        for step in range(3):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                matrix = square(matrix).block_until_ready()
    save_xplane_answers("jax")


if __name__ == "__main__":
    {"torch": with_torch, "keras": with_keras, "tf1": with_tf1, "jax": with_jax}[sys.argv[1]]()
