"""Works on one folder. Compressing a WAV file stands in for encoding it."""

import gzip
import json
import shutil
import wave
from pathlib import Path
from urllib.parse import quote

from temporalio import activity
from temporalio.exceptions import ApplicationError


class Activities:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _file(self, shelf: str, name: str) -> Path:
        (self._folder / shelf).mkdir(parents=True, exist_ok=True)
        return self._folder / shelf / quote(name, safe="")

    @activity.defn(name="FindLicence")
    def find_licence(self, artist: str) -> str:
        licence = self._file("licences", artist)
        return licence.read_text(encoding="utf-8").strip() if licence.is_file() else ""

    @activity.defn(name="Transcode")
    def transcode(self, track: str) -> str:
        try:
            with wave.open(str(self._file("uploads", track))) as sound:
                frames = sound.readframes(sound.getnframes())
        except (wave.Error, EOFError):
            message = f"{track} is not a WAV file"
            raise ApplicationError(message, non_retryable=True) from None
        encoded = self._file("published", f"{track}.gz")
        encoded.write_bytes(gzip.compress(frames))
        return encoded.name

    @activity.defn(name="CopyTrack")
    def copy_track(self, track: str) -> str:
        copy = self._file("published", track)
        shutil.copyfile(self._file("uploads", track), copy)
        return copy.name

    @activity.defn(name="ListAlbum")
    def list_album(self, title: str, files: list[str]) -> str:
        listing = self._file("published", f"{title}.json")
        listing.write_text(json.dumps(files), encoding="utf-8")
        return listing.resolve().as_uri()

    @activity.defn(name="NotifyFollowers")
    def notify_followers(self, artist: str, url: str) -> None:
        self._file("outbox", artist).write_text(url, encoding="utf-8")
