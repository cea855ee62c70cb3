"""How a model is run."""

from dataclasses import dataclass
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.decoding import DECODERS, Decoding

DEVICES = ("cpu", "cuda")
BACKENDS = ("onnx", "torch")
MAX_CANDIDATES = 64


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None stands for the model's own default."""

    decoder: str | None = None
    candidates: int | None = None  # drafts to fuse, or the width of the beam
    margin: float | None = None  # nats by which `checked` lets a drafted token trail the best
    threads: int = 1
    device: str = "cpu"
    backend: str = "onnx"  # int8 on ONNX Runtime, or float32 on PyTorch
    ensemble: tuple[Path, ...] = ()  # model folders whose decoders join the model's own
    scorer: Path | None = None  # a model folder whose decoder takes the place of the model's own
    decoding: Decoding | None = None  # in place of the model's own settings

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("decoder", self.decoder or DECODERS[0], DECODERS),
            ("device", self.device, DEVICES),
            ("backend", self.backend, BACKENDS),
        ):
            if value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
        if self.candidates is not None and not 1 <= self.candidates <= MAX_CANDIDATES:
            raise InputError(f"candidates must be 1 to {MAX_CANDIDATES}, got {self.candidates}")
        if self.margin is not None and not self.margin >= 0:
            raise InputError(f"margin must be 0 or more, got {self.margin}")
        if self.threads < 1:
            raise InputError(f"threads must be at least 1, got {self.threads}")
