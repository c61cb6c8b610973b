"""A tuning's folder, and the models that its stages work with."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from botplan.bench.configuration import DEFAULT_CONTEXT_SIZE
from botplan.bench.suite import digest
from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.core.settings import Settings
from botplan.engines.engine import Engine
from botplan.engines.llama import LlamaEngine
from botplan.engines.loading import load_model
from botplan.models.address import is_address
from botplan.models.catalogue import QUANTIZATIONS, CatalogueEntry, parse_name
from botplan.models.install import install_weights
from botplan.models.progress import Reporter, StderrProgress
from botplan.models.resolve import find_model, resolve_model
from botplan.models.store import ModelFile, ModelStore
from botplan.tuning.packaging import write_gguf
from botplan.tuning.recipe import Recipe

_FOLDER_QUANTIZATION = "q8_0"


def parse_base(model: str) -> tuple[CatalogueEntry | Path, str]:
    """The model to tune, as an entry or a checkpoint's folder, and the quantization of the result."""
    if is_address(model) or model.lower().endswith(".gguf"):
        raise ModelError(
            "Tuning starts from safetensors weights, which neither a server nor a GGUF file gives. "
            "Give --model a catalogue name, hf:OWNER/REPO or a checkpoint's folder."
        )
    if Path(model).is_absolute():
        if not Path(model, "config.json").is_file():
            raise ModelError(f"{model} has no config.json. Give the folder of a Hugging Face checkpoint.")
        return Path(model), _FOLDER_QUANTIZATION
    entry, quantization = parse_name(model)
    if quantization and quantization not in QUANTIZATIONS:
        raise ModelError(f"{quantization} cannot be made here. Use one of: {', '.join(QUANTIZATIONS)}.")
    return entry, quantization or entry.default_quantization


@dataclass(frozen=True)
class Workshop:
    name: str
    recipe: Recipe
    home: Home
    threads: int | None = None
    progress: Reporter = field(default_factory=StderrProgress)

    @property
    def folder(self) -> Path:
        return self.home.tuning / self.name

    @property
    def settings(self) -> Settings:
        own = self.home.settings
        size = own.context_size or DEFAULT_CONTEXT_SIZE
        return replace(own, threads=self.threads or own.threads, context_size=size)

    @property
    def tuned(self) -> ModelFile:
        return ModelStore(self.home).tuned(self.name)

    @property
    def quantization(self) -> str:
        return parse_base(self.recipe.model)[1]

    def weights(self) -> Path:
        """The untuned model's checkpoint, fetched if need be."""
        base = parse_base(self.recipe.model)[0]
        if isinstance(base, Path):
            return base
        return install_weights(base, ModelStore(self.home), self.progress, self.settings.offline)

    def base(self) -> ModelFile:
        """The untuned model as GGUF, quantized as the tuned one will be."""
        base = parse_base(self.recipe.model)[0]
        if isinstance(base, CatalogueEntry):
            spec = f"{base.name}:{self.quantization}"
            if not find_model(spec, self.home):
                self.weights()  # one download serves both
            return resolve_model(spec, self.home, self.progress)
        model = ModelFile(base.name, self.folder / "work" / f"base-{digest(base)}.gguf")
        if not model.path.exists():
            write_gguf(base, model, self.quantization, self.progress)
        return model

    def resolve(self, spec: str) -> ModelFile | str:
        return spec if is_address(spec) else resolve_model(spec, self.home, self.progress)

    @contextmanager
    def local_engine(self, model: ModelFile) -> Iterator[LlamaEngine]:
        """With a prompt cache of its own, so that no model is timed with a head start."""
        with (
            TemporaryDirectory(prefix="cache-", dir=self.folder) as cache,
            closing(LlamaEngine(model.path, model.name, self.settings, Path(cache))) as engine,
        ):
            yield engine

    @contextmanager
    def engine(self, model: ModelFile | str) -> Iterator[Engine]:
        if isinstance(model, ModelFile):
            with self.local_engine(model) as local:
                yield local
        else:
            with closing(load_model(model, home=self.home)) as remote:
                yield remote
