"""What the workers depend on, and hooks into workers and connections."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from temporalio.client import Interceptor
from temporalio.converter import PayloadCodec
from temporalio.worker import WorkerConfig

from payment._twf.deploying import Deployment
from payment._validators import Validator
from payment.activities import Activities


@asynccontextmanager
async def activities(deployment: Deployment) -> AsyncIterator[Sequence[object]]:
    """Yield the objects, modules or functions that implement a worker's activities.

    This runs once for each worker, which leaves out those of the design's other workers.
    Open databases and clients here, by `deployment.name` if the workers differ. What
    follows the `yield` runs after the worker has drained.
    """
    yield [Activities()]


def worker_options(deployment: Deployment) -> WorkerConfig:
    """Keywords for `Worker`, such as `interceptors`. They override the design's."""
    return WorkerConfig()


def update_validators() -> Sequence[Validator]:
    """Checks that reject an update before it enters a workflow's history.

    List `validator(SomeWorkflow.some_update, check)`, with `validator` imported from
    where `Validator` is. `check` gets the workflow and the update's arguments. It
    rejects by raising or by returning False, and must neither block nor change anything.
    An update's checks run in order, after the design's own.
    """
    return []


def payload_codec() -> PayloadCodec | None:
    """Encrypts or compresses every payload, for workers and clients alike."""
    return None


def client_interceptors() -> Sequence[Interceptor]:
    """For every connection. Workers also use those that are worker interceptors."""
    return []
