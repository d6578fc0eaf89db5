"""A hand-tuned JAX scan. Its random numbers are drawn in bulk, and compilation is not timed."""

import os

# This makes XLA compile the whole loop as one function, which is many times faster.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000"
)

import cliff_tables
import jax
import jax.numpy as jnp
from cliff_tables import GOAL, START
from job import JOB, report

ALPHA, EPSILON, GAMMA, DECAY = JOB["rule"]
NEXT, REWARD = jnp.asarray(cliff_tables.NEXT), jnp.asarray(cliff_tables.REWARD)
BATCH = min(JOB["steps"], 500_000)


def choose(values, luck):
    return jnp.where(luck < EPSILON, (luck / EPSILON * 4).astype(int) % 4, values.argmax())


def q_learning_step(carried, luck):
    # With the state's values carried along, XLA updates the table in place.
    q, values, state, episodes = carried
    action = choose(values, luck)
    after = NEXT[state, action]
    error = REWARD[state, action] + GAMMA * q[after].max() - values[action]
    q = q.at[state, action].set(values[action] + ALPHA * error)
    state = jnp.where(after == GOAL, START, after)
    return (q, q[state], state, episodes + (after == GOAL)), None


def sarsa_lambda_step(carried, luck):
    q, traces, state, action, episodes = carried
    goes_on = NEXT[state, action] != GOAL
    after = jnp.where(goes_on, NEXT[state, action], START)
    following = choose(q[after], luck)
    error = REWARD[state, action] + GAMMA * goes_on * q[after, following] - q[state, action]
    traces = jnp.where(jnp.arange(q.size).reshape(q.shape) == 4 * state + action, 1.0, traces)
    q, traces = q + ALPHA * error * traces, GAMMA * DECAY * goes_on * traces
    return (q, traces, after, following, episodes + ~goes_on), None


@jax.jit
def run_batch(carried, seed):
    step = sarsa_lambda_step if DECAY else q_learning_step
    return jax.lax.scan(step, carried, jax.random.uniform(jax.random.key(seed), (BATCH,)))[0]


def learn(batches):
    table, start, zero = jnp.zeros(NEXT.shape), jnp.int32(START), jnp.int32(0)
    carried = (table, table, start, zero, zero) if DECAY else (table, table[0], start, zero)
    for seed in range(batches):
        carried = run_batch(carried, seed)
    return {"episodes": int(carried[-1])}


learn(2)
report(JOB["steps"] // BATCH * BATCH, lambda: learn(JOB["steps"] // BATCH))
