"""The embedded model as a `Backend`. It loads and runs on a thread of its own."""

import asyncio
import atexit
import threading
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from ...errors import LLMMathError, RunStopped, require
from ...text import one_line
from .. import hub
from ..chat import Reply, Request
from ..local import MOST_ROWS, architecture_of, read_params, source_of
from ..model import Model
from ..routes import Capabilities, Route
from . import Backend, BackendOptions

if TYPE_CHECKING:
    from ..local.generation import DecodingBatch

_MODULES = ("huggingface_hub", "jinja2", "onnx", "onnxruntime", "safetensors", "tokenizers")


class LocalBackend(Backend):
    """Downloads and loads the model on the first request, and batches concurrent ones.

    A request that the model cannot serve raises `ProviderError`, a bad parameter `InputError`,
    and a model that cannot be loaded `RunStopped`.
    """

    can = Capabilities(is_free=True, seeds_samples=True)
    capacity = MOST_ROWS

    @classmethod
    def serves(cls, spec: Model) -> bool:
        return spec.model.partition("/")[0] == "local"

    @classmethod
    def route(cls, spec: Model) -> Route:
        return Route(spec, "local", spec.model.partition("/")[2])

    @classmethod
    def check(cls, route: Route, params: Mapping[str, Any]) -> None:
        """Raise for whatever is wrong and can be known without a download."""
        require("local", "the embedded model", *_MODULES)
        read_params({**route.spec.params, **params})
        if folder := hub.find(source_of(route.spec.model), hub.model_files):
            architecture_of(folder)

    def __init__(self, route: Route, options: BackendOptions) -> None:
        self._spec, self._notify = route.spec, options.notify
        self._inbox: SimpleQueue[tuple[Request, Future[Reply]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._open: set[Future[Reply]] = set()
        self._stopped: str | None = None
        self._downloaded = False
        # A daemon, so that Ctrl-C need not wait for a download.
        self._thread = threading.Thread(target=self._work, name="llmmath-local", daemon=True)

    async def complete(self, request: Request) -> Reply:
        future: Future[Reply] = Future()
        with self._lock:
            if self._stopped:
                raise RunStopped(self._stopped)
            self._open.add(future)
            self._inbox.put((request, future))
            if self._thread.ident is None:
                self._thread.start()
                atexit.register(self._finish)
        try:
            return await asyncio.wrap_future(future)
        finally:
            with self._lock:
                self._open.discard(future)

    async def close(self) -> None:
        atexit.unregister(self._finish)
        self._stop(f"the model {self._spec.name} is closed.")
        await asyncio.to_thread(self._finish)

    def _finish(self) -> None:
        """Wait for the step in progress: leaving Python in the middle of one aborts the process."""
        self._inbox.put(None)
        if self._downloaded:
            self._thread.join()

    def _stop(self, reason: str) -> None:
        with self._lock:
            self._stopped = self._stopped or reason
            for future in self._open:
                with suppress(InvalidStateError):
                    future.set_exception(RunStopped(self._stopped))

    def _work(self) -> None:
        try:
            self._serve(self._load())
        except LLMMathError as error:
            self._stop(str(error))
        except Exception as error:  # callers would otherwise wait for ever
            self._stop(
                f"the model {self._spec.name} failed: {one_line(repr(error), 300)}. "
                "Check that its files belong together and that it fits in memory."
            )

    def _load(self) -> "DecodingBatch":
        from ..local.chat_format import ChatFormat
        from ..local.decoder import load_decoder
        from ..local.generation import DecodingBatch

        folder = hub.fetch(source_of(self._spec.model), hub.model_files, self._notify)
        self._downloaded = True
        chat = ChatFormat(folder)
        return DecodingBatch(load_decoder(folder, self._notify), chat)

    def _serve(self, batch: "DecodingBatch") -> None:
        while True:
            while not batch.busy or not self._inbox.empty():
                if (job := self._inbox.get()) is None:
                    return
                batch.submit(*job)
            batch.advance()
