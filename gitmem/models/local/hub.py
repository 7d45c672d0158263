"""A model's files, from Hugging Face or from a folder."""

import io
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.core.problems import Progress
from gitmem.models.local.shelf import Source
from gitmem.models.reply import Unavailable, quoted

MEGABYTE = 1_000_000


class Files:
    """Downloads go through Hugging Face's own cache, which resumes them and serves a machine that is offline."""

    def __init__(self, source: Source, progress: Progress, *, afresh: bool = False) -> None:
        self.name, self.progress, self.afresh = source.name, progress, afresh
        self.folder = Path(source.name) if source.is_folder else None
        self.listed: set[str] = set()
        if not self.folder:
            self._look_up()
        elif not self.folder.is_dir():
            raise Unavailable("there is no such folder")

    def _look_up(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import HfApi, try_to_load_from_cache

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it advises on tokens and on each retry
        try:
            found = HfApi().model_info(self.name, timeout=20)
            self.listed = {file.rfilename for file in found.siblings or []}
        except Exception as error:  # its own errors, and those of the HTTP client that it has at the time
            with suppress(ValueError):
                if isinstance(cached := try_to_load_from_cache(self.name, "config.json"), str):
                    self.folder = Path(cached).parent
                    return
            raise Unavailable(_explain(error)) from None

    def has(self, file: str) -> bool:
        return (self.folder / file).is_file() if self.folder else file in self.listed

    def get(self, file: str) -> Path:
        if not self.has(file):
            raise Unavailable(f"it has no {file}")
        if self.folder:
            return self.folder / file
        from huggingface_hub import hf_hub_download

        options: dict[str, Any] = {"force_download": self.afresh, "tqdm_class": self._bar()}
        try:
            return Path(hf_hub_download(self.name, file, **options))
        except Exception as error:
            raise Unavailable(_explain(error)) from None

    def _bar(self) -> type:
        from tqdm import tqdm

        report, what = self.progress, f"Downloading {self.name}, MB"

        class Bar(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                options.pop("name", None)
                options.update(file=io.StringIO(), disable=False)
                super().__init__(*args, **options)

            def display(self, *_: Any, **__: Any) -> None:
                if total := int(self.total or 0) // MEGABYTE:
                    report(what, int(self.n) // MEGABYTE, total)

        return Bar


def _explain(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return f"Hugging Face has no such model, or does not give it out ({status})"
    return f"it could not be downloaded: {quoted(error)}"
