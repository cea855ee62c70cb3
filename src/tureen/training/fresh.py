"""Starts a model from nothing: subwords learnt for both languages together, and random weights."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sentencepiece import SentencePieceTrainer

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS
from tureen.errors import InputError
from tureen.formats.architecture import Architecture
from tureen.formats.model_folder import ModelConfig
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import END, SENTINELS, START, UNKNOWN, Subwords, sentinel_piece, tag_piece

_MAX_SENTENCES = 2_000_000  # a random sample of more teaches the subwords nothing new


def fresh_model(wanted: Architecture, languages: Sequence[str], texts: Iterable[str]) -> Model:
    """The vocabulary is smaller than wanted where the texts do not hold that many pieces."""
    subwords = _learn_subwords(texts, languages, wanted.vocabulary)
    architecture = replace(wanted, vocabulary=len(subwords))
    config = ModelConfig(languages=tuple(languages), architecture=architecture)
    return Model(config, subwords, Network(architecture).eval())


def _learn_subwords(texts: Iterable[str], languages: Sequence[str], size: int) -> Subwords:
    tags = [tag_piece(language) for language in languages]
    tags += [tag_piece(name, informal=True) for name in languages if name in LANGUAGES_WITH_ADDRESS]
    serialized = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=filter(None, texts),
            model_writer=serialized,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=0.9999,
            required_chars="0123456789",
            input_sentence_size=_MAX_SENTENCES,
            pad_id=START,
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            control_symbols=tags,
            user_defined_symbols=[sentinel_piece(index) for index in range(SENTINELS)],
            num_threads=1,  # more would make the result differ from run to run
            minloglevel=2,
        )
    except RuntimeError as error:
        cause = str(error).rpartition("] ")[2] or "the corpora are empty"
        raise InputError(f"cannot learn {size} subwords: {cause}") from None
    return Subwords(serialized.getvalue())
