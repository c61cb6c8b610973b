"""The models of a benchmark: files on this machine, or models on a server."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from botplan.core.home import Home
from botplan.core.settings import RemoteSettings
from botplan.models.address import Address
from botplan.models.store import ModelFile


@dataclass(frozen=True)
class ServedModel:
    name: str
    settings: RemoteSettings  # with all that was left open filled in, so that every worker gets the same
    weights: str

    @classmethod
    def at(cls, url: str, home: Home, context_size: int | None) -> "ServedModel":
        from botplan.engines.remote.engine import RemoteEngine

        with closing(RemoteEngine(Address.parse(url), home.settings, context_size)) as engine:
            address = engine.served.address
            settings = replace(
                engine.settings, url=address.url, model=address.model, context_size=engine.context_size
            )
            return cls(engine.name, settings, engine.served.weights)


Model = ModelFile | ServedModel


def location(model: Model) -> Path | str:
    """What `load_model` takes."""
    if isinstance(model, ModelFile):
        return model.path
    return str(replace(Address.parse(model.settings.url), model=model.settings.model))
