"""Starts a model from a checkpoint of T5, BERT, XLM-R or mBART."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tureen.errors import InputError, ModelError
from tureen.formats.architecture import PLACES, Architecture, StackShape
from tureen.formats.model_folder import ModelConfig
from tureen.nn.layers import Attention, Stack
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import Subwords
from tureen.training import vocabulary
from tureen.training.hub_checkpoint import Checkpoint

_FIRST_PLACE = 2  # in the position tables of XLM-R and mBART
_QUIET = 0.1  # the size of a new cross-attention's output, which must not drown the copied layers

Weights = dict[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Completion:
    """How BERT or XLM-R, which is only an encoder, becomes a translator."""

    layers: int | None = None  # keep only its first ones
    decoder: StackShape | None = None  # a new one, in place of a copy of the encoder
    joined_context: bool = False

    def require_unused(self) -> None:
        if self.layers or self.decoder or self.joined_context:
            raise InputError("layers, decoder and joined_context are only for BERT and XLM-R")


def from_pretrained(
    name: str,
    languages: Sequence[str],
    texts: Iterable[str] | None,
    completion: Completion | None = None,
) -> Model:
    """`name` is a Hugging Face folder or hub id. With `texts`, only their pieces are kept."""
    checkpoint = Checkpoint(name)
    kind = checkpoint.settings.get("model_type")
    try:
        if kind in ("bert", "xlm-roberta"):
            return _from_encoder(checkpoint, languages, texts, completion or Completion())
        if kind not in ("t5", "mbart"):
            raise ModelError(f"{name}: a start is a T5, BERT, XLM-R or mBART model, not {kind}")
        if completion:
            completion.require_unused()
        return (_from_t5 if kind == "t5" else _from_mbart)(checkpoint, languages, texts)
    except KeyError as error:
        raise ModelError(f"{name}: damaged: it lacks {error}") from None
    except InputError:
        raise
    except (RuntimeError, IndexError, ValueError):
        raise ModelError(f"{name}: damaged: its weights, subwords and config do not fit") from None


def _from_t5(
    checkpoint: Checkpoint, languages: Sequence[str], texts: Iterable[str] | None
) -> Model:
    settings = checkpoint.settings
    if (
        settings.get("feed_forward_proj", "relu") != "relu"
        or settings["d_kv"] * settings["num_heads"] != settings["d_model"]
    ):
        raise ModelError(f"{checkpoint.name}: only original T5 models (small, base, large) fit")
    weights = checkpoint.weights()
    whole = vocabulary.of_t5(checkpoint.read("spiece.model"), weights["shared.weight"])
    serialized, table = vocabulary.trimmed(whole, languages, texts)
    layers, inner = settings["num_layers"], settings["d_ff"]
    architecture = Architecture(
        vocabulary=len(table),
        width=settings["d_model"],
        heads=settings["num_heads"],
        encoder=StackShape(layers=layers, feed_forward=inner),
        decoder=StackShape(layers=settings.get("num_decoder_layers", layers), feed_forward=inner),
    )
    model = _model(architecture, languages, serialized, table)
    for name in architecture.stacks:
        stack = model.network.stack(name)
        stack.load_state_dict({ours: weights[_t5_name(name, ours)] for ours in stack.state_dict()})
    return model


def _t5_name(stack: str, ours: str) -> str:
    """What a Hugging Face checkpoint calls one of a stack's weights."""
    if ours == "positions":
        return f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    if ours == "norm.weight":
        return f"{stack}.final_layer_norm.weight"
    _, layer, block, weight, _ = ours.split(".")
    place, module = {
        "attention": (0, "SelfAttention"),
        "cross": (1, "EncDecAttention"),
        "feed_forward": (1 + (stack == "decoder"), "DenseReluDense"),
    }[block]
    if weight == "norm":
        return f"{stack}.block.{layer}.layer.{place}.layer_norm.weight"
    short = {"expand": "wi", "output": "wo"}[weight] if block == "feed_forward" else weight[0]
    return f"{stack}.block.{layer}.layer.{place}.{module}.{short}.weight"


@torch.no_grad()
def _from_encoder(
    checkpoint: Checkpoint, languages: Sequence[str], texts: Iterable[str] | None, how: Completion
) -> Model:
    settings, weights = checkpoint.settings, _plainly_named(checkpoint.weights())
    _require_gelu(checkpoint, "hidden_act")
    words, places, segments = (
        weights[f"embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    if settings["model_type"] == "bert":
        pieces = checkpoint.read("vocab.txt").decode().removesuffix("\n").split("\n")
        if "A" not in pieces:
            raise ModelError(f"{checkpoint.name}: is uncased, so it could not write capitals")
        whole = vocabulary.of_wordpiece(pieces, words)
    else:
        whole = vocabulary.of_fairseq(checkpoint.read("sentencepiece.bpe.model"), words)
        places = places[_FIRST_PLACE:]
    serialized, table = vocabulary.trimmed(whole, languages, texts)
    most = settings["num_hidden_layers"]
    if (layers := how.layers or most) > most:
        raise InputError(f"{checkpoint.name}: has only {most} layers")
    shape = StackShape(layers=layers, feed_forward=settings["intermediate_size"], style="bert")
    architecture = Architecture(
        vocabulary=len(table),
        width=settings["hidden_size"],
        heads=settings["num_attention_heads"],
        encoder=shape,
        decoder=how.decoder or shape,
        joined_context=how.joined_context,
    )
    # New layers expect embeddings of size 1. BERT's own norm them first, so they cannot tell.
    scale = table.square().mean().rsqrt()
    model = _model(architecture, languages, serialized, table * scale)
    network = model.network
    for stack in [network.encoder] if how.decoder else [network.encoder, network.decoder]:
        _load_places(stack, (places + segments[0]) * scale)
        _load_bert(stack, weights)
    if (entry := network.encoder.entry) and entry.earlier is not None and len(segments) > 1:
        entry.earlier.copy_((segments[1] - segments[0]) * scale)
    return model


def _load_bert(stack: Stack, weights: Weights) -> None:
    norm = "embeddings.LayerNorm"  # each block's norm is the one that BERT has after the one before
    for index, layer in enumerate(stack.each_layer()):
        name, own = f"encoder.layer.{index}", f"encoder.layer.{index}.attention"
        matrices = [f"{own}.self.{part}" for part in ("query", "key", "value")]
        _load_attention(layer.attention, weights, [norm, *matrices, f"{own}.output.dense"])
        if layer.cross:
            layer.cross.output.weight.mul_(_QUIET)
        _load(layer.feed_forward.norm, weights, f"{own}.output.LayerNorm")
        _load(layer.feed_forward.expand, weights, f"{name}.intermediate.dense")
        _load(layer.feed_forward.output, weights, f"{name}.output.dense")
        norm = f"{name}.output.LayerNorm"
    _load(stack.norm, weights, norm)


@torch.no_grad()
def _from_mbart(
    checkpoint: Checkpoint, languages: Sequence[str], texts: Iterable[str] | None
) -> Model:
    settings, weights = checkpoint.settings, _plainly_named(checkpoint.weights())
    _require_gelu(checkpoint, "activation_function")
    width = settings["d_model"]
    scale = width**0.5 if settings.get("scale_embedding") else 1.0
    words = weights[
        "shared.weight" if "shared.weight" in weights else "encoder.embed_tokens.weight"
    ]
    whole = vocabulary.of_fairseq(checkpoint.read("sentencepiece.bpe.model"), words)
    serialized, table = vocabulary.trimmed(whole, languages, texts)
    encoder, decoder = (
        StackShape(
            layers=settings[f"{s}_layers"], feed_forward=settings[f"{s}_ffn_dim"], style="bart"
        )
        for s in ("encoder", "decoder")
    )
    heads = settings["encoder_attention_heads"]
    architecture = Architecture(
        vocabulary=len(table), width=width, heads=heads, encoder=encoder, decoder=decoder
    )
    model = _model(architecture, languages, serialized, table * scale)
    for name in architecture.stacks:
        _load_bart(model.network.stack(name), weights, name)
    model.network.decoder.norm.gain.fill_(width**0.5 / scale)  # undoes our output layer's scale
    return model


def _load_bart(stack: Stack, weights: Weights, side: str) -> None:
    assert stack.entry
    _load_places(stack, weights[f"{side}.embed_positions.weight"][_FIRST_PLACE:])
    _load(stack.entry.norm, weights, f"{side}.layernorm_embedding")
    for index, layer in enumerate(stack.each_layer()):
        name = f"{side}.layers.{index}"
        for block, theirs in ((layer.attention, "self_attn"), (layer.cross, "encoder_attn")):
            if block:
                matrices = [f"{name}.{theirs}.{part}_proj" for part in ("q", "k", "v", "out")]
                _load_attention(block, weights, [f"{name}.{theirs}_layer_norm", *matrices])
        _load(layer.feed_forward.norm, weights, f"{name}.final_layer_norm")
        _load(layer.feed_forward.expand, weights, f"{name}.fc1")
        _load(layer.feed_forward.output, weights, f"{name}.fc2")
    _load(stack.norm, weights, f"{side}.layer_norm")


def _model(
    architecture: Architecture, languages: Sequence[str], serialized: bytes, table: Tensor
) -> Model:
    network = Network(architecture)
    network.embedding.load_state_dict({"weight": table})
    config = ModelConfig(languages=tuple(languages), architecture=architecture)
    return Model(config, Subwords(serialized), network.eval())


def _plainly_named(weights: Weights) -> Weights:
    """Without the prefix that a model with a head gives them, and with today's names for norms."""

    def plain(name: str) -> str:
        name = name.removeprefix("bert.").removeprefix("roberta.").removeprefix("model.")
        return name.replace(".gamma", ".weight").replace(".beta", ".bias")

    return {plain(name): weight.float() for name, weight in weights.items()}


def _require_gelu(checkpoint: Checkpoint, key: str) -> None:
    if (found := checkpoint.settings.get(key, "gelu")) != "gelu":
        raise ModelError(f"{checkpoint.name}: its activation is {found}, and only gelu fits")


def _load_places(stack: Stack, places: Tensor) -> None:
    assert stack.entry
    stack.entry.places.copy_(places[torch.arange(PLACES).clamp(max=len(places) - 1)])


def _load_attention(block: Attention, weights: Weights, names: Sequence[str]) -> None:
    modules = block.norm, block.query, block.key, block.value, block.output
    for module, name in zip(modules, names, strict=True):
        _load(module, weights, name)
    for weight in block.query.parameters():  # our attention does not scale its scores
        weight.mul_((block.query.out_features / block.heads) ** -0.5)


def _load(module: nn.Module, weights: Weights, name: str) -> None:
    for kind, weight in module.named_parameters():
        weight.copy_(weights[f"{name}.{kind}"])
