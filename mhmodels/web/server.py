"""Serves the web app with Gunicorn."""

import logging

from flask import Flask
from gunicorn.app.base import BaseApplication

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.operations.processes import answer_of
from mhmodels.operations.web_service import address, listens_at, open_for_web
from mhmodels.web.app import create_app, log
from mhmodels.web.database import THREADS


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, settings: Settings) -> None:
        self._app, self._settings = app, settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in {
            "bind": listens_at(self._settings),
            "workers": self._settings.workers,
            "worker_class": "gthread",
            "threads": THREADS,
            "graceful_timeout": 10,
            "control_socket_disable": True,
            "loglevel": "error",  # its warnings quote the requests that it refuses
        }.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


def serve(settings: Settings) -> None:
    if not (settings.web_host.is_loopback or settings.web_url):
        raise Refusal(
            f"On {settings.web_host}, passwords and patients' data would cross the network unencrypted. Put a proxy "
            "that does TLS in front, and set MHMODELS_WEB_URL to its https:// address."
        )
    if settings.web_host.is_loopback and answer_of(str(settings.web_host), settings.web_port, "/health"):
        raise Refusal(f"Port {settings.web_port} is in use. Give another with --port, or run `mhmodels down`.")
    app = create_app(open_for_web(settings))
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.setLevel(logging.INFO)
    print(f"The web app is at {address(settings)}", flush=True)
    _Server(app, settings).run()
