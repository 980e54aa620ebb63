"""Each of these can be repeated without harm."""

from temporalio import activity

from jobs.idempotency import idempotency_key
from jobs.models import JobId, Token
from jobs.store import Store


class Activities:
    def __init__(self, store: Store) -> None:
        self._store = store

    @activity.defn(name="Claim")
    async def claim(self, job_id: JobId) -> Token:
        return self._store.claim(job_id, idempotency_key())

    @activity.defn(name="Execute")
    async def execute(self, job_id: JobId, token: Token) -> None:
        self._store.submit(job_id, token)

    @activity.defn(name="Complete")
    async def complete(self, job_id: JobId, token: Token, output: str) -> None:
        self._store.complete(job_id, token, output)

    @activity.defn(name="Project")
    async def project(self, job_id: JobId) -> None:
        self._store.project(job_id)

    @activity.defn(name="ReadOutput")
    async def read_output(self, job_id: JobId) -> str:
        return self._store.output(job_id)
