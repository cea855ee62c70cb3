"""How natural a sentence is to BERT: its pseudo-log-likelihood per token (Salazar et al. 2020).

Each token is predicted with itself masked. Every seventh is masked at once, so that a sentence
costs at most seven rows. R: rows, T: tokens, V: vocabulary
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import torch
import torch.nn.functional as F

from tureen.corpus.threads import one_thread
from tureen.errors import ModelError

_STRIDE = 7
_MAX_TOKENS = 128
_in_use = Lock()  # a Dask worker's threads share one model, and with it the hook below


@dataclass(frozen=True)
class PseudoLikelihood:
    model: str  # a hub id or a folder

    def __call__(self, texts: Sequence[str]) -> list[float]:
        with _in_use, one_thread(), torch.inference_mode():
            return [_score(text, *_load(self.model)) for text in texts]


def _score(text: str, tokenizer: Any, model: Any) -> float:
    limit = min(_MAX_TOKENS, tokenizer.model_max_length)
    encoded = tokenizer(text, truncation=True, max_length=limit, return_special_tokens_mask=True)
    ids = torch.tensor(encoded["input_ids"])
    places = torch.tensor(encoded["special_tokens_mask"]).eq(0).nonzero()[:, 0]
    if not len(places):  # nothing that it can read is as likely as a guess
        return -torch.tensor(len(tokenizer)).log().item()
    rows = torch.arange(len(places)) % _STRIDE
    inputs = ids.repeat(min(len(places), _STRIDE), 1)  # [R, T]
    inputs[rows, places] = tokenizer.mask_token_id
    # The output layer is half of the model, so it is given the masked places only.
    output_layer = model.get_output_embeddings()
    with output_layer.register_forward_pre_hook(lambda _, states: states[0][rows, places]):
        logits = model(input_ids=inputs).logits  # [places, V]
    return -F.cross_entropy(logits, ids[places]).item()


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModelForMaskedLM.from_pretrained(name, use_safetensors=True)
        return transformers.AutoTokenizer.from_pretrained(name), model.eval()
    except Exception as error:  # the library's, the hub's and its HTTP client's
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name}: cannot load a masked language model: {cause}") from error
