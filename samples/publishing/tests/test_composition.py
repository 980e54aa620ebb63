"""Children, queues and the fallback, with the real activities."""

import asyncio
import shutil
import wave
from datetime import timedelta

from temporalio.testing import WorkflowEnvironment

from publishing.activities import Activities
from publishing.client import publish_album
from publishing.models import Album
from publishing.workers import DATA_CONVERTER, catalogue_worker, encoder_worker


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
    activities = [Activities(folder)]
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
        children = [
            (child.workflow_type.name, child.task_queue.name or "catalogue")
            for event in (await run.handle.fetch_history()).events
            if (
                child := event.start_child_workflow_execution_initiated_event_attributes
            ).workflow_id
        ]
        assert children == [
            ("ClearRights", "catalogue"),
            *[("EncodeTrack", "encoding")] * 3,
            ("KeepOriginal", "catalogue"),
            ("Announce", "catalogue"),
        ]

        # The detached child goes on after its parent has ended.
        announcement = folder / "outbox" / "Tern"
        assert not announcement.exists()
        while not announcement.exists():
            await server.sleep(timedelta(minutes=31))
    assert announcement.read_text() == publication.url


def test_an_album_is_published_though_one_track_cannot_be_encoded(tmp_path):
    upload(tmp_path)
    asyncio.run(publish(tmp_path))
