"""Has JAX write a large XPlane: jax_trace.py OUT_FOLDER"""
import sys

import jax
import jax.numpy as jnp


@jax.jit
def step(weights: jax.Array) -> jax.Array:
    for _ in range(12):
        weights = jnp.tanh(weights @ weights)
    return weights


state = step(jnp.ones((8, 8)))
with jax.profiler.trace(sys.argv[1]):
    for _ in range(20000):
        state = step(state)
    state.block_until_ready()
