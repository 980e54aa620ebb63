"""Children, queues and the fallback, with the real activities."""

import asyncio
import shutil
import wave

from temporalio import activity
from temporalio.testing import WorkflowEnvironment

from publishing.activities import Activities
from publishing.client import publish_album
from publishing.models import Album
from publishing.workers import DATA_CONVERTER, catalogue_worker, encoder_worker


class SlowMail(Activities):
    def __init__(self, folder):
        super().__init__(folder)
        self.mail_is_up = asyncio.Event()

    @activity.defn(name="NotifyFollowers")
    async def notify_followers(self, artist: str, url: str) -> None:
        await self.mail_is_up.wait()
        super().notify_followers(artist, url)


def upload(folder):
    (folder / "licences").mkdir()
    (folder / "licences" / "Tern").write_text("CC-BY")
    (folder / "uploads").mkdir()
    (folder / "uploads" / "two.flac").write_bytes(b"fLaC" + bytes(40))
    for name in ("one.wav", "three.wav"):
        with wave.open(str(folder / "uploads" / name), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(800))


async def publish(folder):
    activities = [SlowMail(folder)]
    async with (
        asyncio.timeout(60),
        await WorkflowEnvironment.start_time_skipping(
            data_converter=DATA_CONVERTER,
            test_server_existing_path=shutil.which("temporal-test-server"),
        ) as server,
        catalogue_worker.worker(server.client, activities),
        encoder_worker.worker(server.client, activities),
    ):
        tracks = ["one.wav", "two.flac", "three.wav"]
        album = Album(artist="Tern", title="Shingle", tracks=tracks)
        run = await publish_album(album).start(server.client)
        publication = await run.result()

        assert publication.licence == "CC-BY"
        assert publication.files == ["one.wav.gz", "two.flac", "three.wav.gz"]
        history = await run.handle.fetch_history()
        attributes = "start_child_workflow_execution_initiated_event_attributes"
        started = [
            getattr(e, attributes) for e in history.events if e.HasField(attributes)
        ]
        children = [(c.workflow_type.name, c.task_queue.name) for c in started]
        assert children == [
            ("ClearRights", "catalogue"),
            *[("EncodeTrack", "encoding")] * 3,
            ("KeepOriginal", "catalogue"),
            ("Announce", "catalogue"),
        ]

        # The detached child goes on after its parent has ended.
        announcement = folder / "outbox" / "Tern"
        assert not announcement.exists()
        activities[0].mail_is_up.set()
        [*_, detached] = started
        await server.client.get_workflow_handle(detached.workflow_id).result()
    assert announcement.read_text() == publication.url


def test_an_album_is_published_though_one_track_cannot_be_encoded(tmp_path):
    upload(tmp_path)
    asyncio.run(publish(tmp_path))
