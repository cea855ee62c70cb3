"""A model folder in PyTorch: loading any of them, and saving one in float32."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import torch

from tureen.errors import ModelError
from tureen.formats.model_folder import (
    Arrays,
    ModelConfig,
    ModelFolder,
    dequantized,
    write_model_folder,
)
from tureen.nn.network import Network
from tureen.text.subwords import Subwords


@dataclass
class Model:
    config: ModelConfig
    subwords: Subwords
    network: Network

    @classmethod
    def load(cls, path: Path, device: str = "cpu") -> "Model":
        folder = ModelFolder(path)
        network = Network(folder.config.architecture)
        for part, module in network.named_children():
            arrays = folder.arrays(part)
            try:
                weights = {name: dequantized(arrays, name) for name in module.state_dict()}
                module.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
            except (KeyError, RuntimeError):
                raise ModelError(f"{path}: damaged: the {part} does not fit the config") from None
        subwords = Subwords(folder.subwords(), right_to_left=folder.config.right_to_left)
        return cls(folder.config, subwords, network.to(device).eval())

    def parts(self) -> dict[str, Arrays]:
        return {
            part: {name: weight.cpu().numpy() for name, weight in module.state_dict().items()}
            for part, module in self.network.named_children()
        }

    def save(self, path: Path) -> None:
        config = dataclasses.replace(self.config, architecture=self.network.architecture)
        write_model_folder(path, config, self.subwords.serialized, self.parts())
