"""Writes a model folder's autoregressive weights as a CTranslate2 int8 model."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

from tureen.formats.architecture import MAX_DISTANCE, Architecture
from tureen.formats.model_folder import Arrays, ModelFolder, dequantized
from tureen.text.subwords import END, START, UNKNOWN, Subwords, tag_piece


def is_convertible(architecture: Architecture) -> bool:
    """Only T5's layers are written, and CTranslate2 has none that read earlier turns."""
    styles = {shape.style for shape in architecture.stacks.values()}
    return styles == {"t5"} and not architecture.reads_turns


def convert(folder: ModelFolder, stack: str, target: Path) -> None:
    """Make a folder in `target` for each target language, as each has its own vocabulary map.

    `stack` is `decoder` or `rescorer`.
    """
    subwords = Subwords(folder.subwords())
    pieces = [subwords.piece(token) for token in range(len(subwords))]
    spec = _spec(folder, stack)
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.bos_token = spec.config.decoder_start_token = pieces[START]
    spec.config.eos_token, spec.config.unk_token = pieces[END], pieces[UNKNOWN]
    spec.validate()
    spec.optimize(quantization="int8")
    for language in folder.config.languages:
        (target / language).mkdir(parents=True)
        spec.save(str(target / language))
        if folder.has("lexicon"):
            lines = _vocabulary_map(folder.arrays("lexicon"), language, pieces)
            (target / language / "vmap.txt").write_text("".join(lines), "utf-8")


def _vocabulary_map(lexicon: Arrays, language: str, pieces: list[str]) -> list[str]:
    """The same shortlists as Tureen's own. The line without a key applies to every sentence."""
    lines = ["\t" + " ".join(pieces[token] for token in lexicon[f"{language}.common"]) + "\n"]
    for piece, row in zip(pieces, lexicon[f"{language}.translations"].tolist(), strict=True):
        if piece != tag_piece(language):
            lines.append(f"{piece}\t{' '.join([piece, *(pieces[t] for t in row if t)])}\n")
    return lines


def _spec(folder: ModelFolder, stack: str) -> Any:
    architecture = folder.config.architecture
    spec = TransformerSpec.from_config(
        (architecture.encoder.layers, architecture.stacks[stack].layers),
        architecture.heads,
        pre_norm=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    embedding = dequantized(folder.arrays("embedding"), "weight")
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = embedding
    spec.decoder.projection.weight = embedding
    spec.decoder.scale_outputs = architecture.width**-0.5
    _fill(spec.encoder, folder.arrays("encoder"))
    _fill(spec.decoder, folder.arrays(stack))
    return spec


def _fill(spec: Any, arrays: Arrays) -> None:
    def fill(block: Any, name: str, linears: list[Any], matrices: list[str]) -> None:
        block.layer_norm.gamma = arrays[f"{name}.norm.weight"]
        for linear, fused in zip(linears, matrices, strict=True):
            parts = [dequantized(arrays, f"{name}.{part}.weight") for part in fused.split()]
            linear.weight = np.ascontiguousarray(np.concatenate(parts))

    spec.scale_embeddings = False
    spec.layer_norm.gamma = arrays["norm.weight"]
    for index, layer in enumerate(spec.layer):
        own, ffn, name = layer.self_attention, layer.ffn, f"layers.{index}"
        own.queries_scale = 1.0
        own.relative_attention_bias = arrays["positions"]
        own.relative_attention_max_distance = np.int32(MAX_DISTANCE)
        fill(own, f"{name}.attention", own.linear, ["query key value", "output"])
        if cross := getattr(layer, "attention", None):
            cross.queries_scale = 1.0
            fill(cross, f"{name}.cross", cross.linear, ["query", "key value", "output"])
        fill(ffn, f"{name}.feed_forward", [ffn.linear_0, ffn.linear_1], ["expand", "output"])
