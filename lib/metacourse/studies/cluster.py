"""The workers of a Dask cluster, in place of local processes."""

import threading
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, Self

from metacourse.devices import Device, choose_device
from metacourse.results import Record
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.store import Store
from metacourse.studies.tuning import Request
from metacourse.version import __version__

CONNECT_SECONDS = 10

_one_run = threading.Lock()  # in a worker: runs seed the global generators, so they cannot overlap

_loaded: dict[str, Any] = {}  # likewise: the latest study's data


class Cluster:
    """Dask queues the runs, and gives that of a lost worker to another."""

    has_room = True

    def __init__(self, laboratory: Laboratory, address: str, device: Device | None) -> None:
        try:
            import distributed  # slow to import
        except ModuleNotFoundError:
            raise ValueError('A scheduler needs Dask: pip install "distributed".') from None
        self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        self._executor = self._client.get_executor(pure=False)
        self._laboratory, self._device = laboratory, device
        self._keys: dict[Future[Record], str] = {}

    def submit(self, request: Request, key: str) -> Future[Record]:
        job = self._laboratory, request, key, self._device, __version__
        future = self._executor.submit(_conduct, *job)
        self._keys[future] = key
        return future

    def result(self, future: Future[Record]) -> Record:
        from distributed import KilledWorker

        try:
            record = future.result()
        except (KilledWorker, CancelledError) as error:
            raise ChildProcessError(
                "A run lost one worker after another, perhaps for lack of memory, or the scheduler "
                "is gone. Finished runs are stored; start the study again."
            ) from error
        self._laboratory.store.put(self._keys.pop(future), record)
        return record

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _conduct(
    laboratory: Laboratory, request: Request, key: str, device: Device | None, version: str
) -> Record:
    from distributed import get_worker

    if version != __version__:
        raise ValueError(f"A worker has metacourse {__version__}, and the study needs {version}.")
    if not laboratory.store.folder.is_dir():  # it shares no disk with the study
        laboratory.store = Store(Path(get_worker().local_directory))
    with _one_run:
        laboratory.share_data(_loaded)
        return laboratory.conduct(request, key, str(choose_device(device)))
