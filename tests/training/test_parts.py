import re
from dataclasses import replace
from itertools import count, islice
from random import Random

import pytest
import torch

from tureen.corpus.address import address_of
from tureen.corpus.held_out import HeldOut
from tureen.corpus.noise import Noise
from tureen.corpus.preparation import spelled_out
from tureen.corpus.toy import toy_pairs
from tureen.decoding.shortlist import Shortlists
from tureen.formats.model_folder import ModelFolder
from tureen.formats.pairs import Pair
from tureen.nn.model import Model
from tureen.nn.network import padded
from tureen.text.subwords import Subwords
from tureen.training.averaging import average_best, keep_if_best
from tureen.training.batches import Batch, Mix, Share
from tureen.training.checkpoints import Progress
from tureen.training.lexicon import learn_lexicon
from tureen.training.optimizer import orthogonalized
from tureen.training.quantization import quantize
from tureen.training.schedule import Schedule


@pytest.fixture
def subwords(toy_model):
    return Subwords(ModelFolder(toy_model).subwords())


@pytest.fixture
def mix(subwords):
    return Mix(
        shares=[Share(toy_pairs("dev"), 1, both_ways=True)],
        subwords=subwords,
        noise=Noise(),
        batch_tokens=60,
        max_subwords=64,
        softmax_sample=0.5,
        seed=1,
    )


def test_batches_follow_from_their_step_alone(mix):
    for straight, resumed in zip(islice(mix.batches(), 14, 20), mix.batches(14), strict=False):
        assert all(map(torch.equal, straight, resumed))
        assert torch.equal(straight.classes[straight.labels], straight.target)


def test_one_pass_meets_nearly_every_pair(mix):
    pairs = list(dict.fromkeys(toy_pairs("train")))[:1000]
    quiet = Noise(**dict.fromkeys(vars(Noise()), 0))
    mix = replace(mix, shares=[Share(pairs, 1, both_ways=False)], noise=quiet, batch_tokens=100)
    seen = []
    for pool in count():
        seen += [mix.subwords.decode_target(row) for b in mix[pool] for row in b.target.tolist()]
        if len(seen) >= len(pairs):
            break

    assert len(set(seen)) > 0.9 * len({pair.target for pair in pairs})


def test_the_best_states_by_dev_bleu_are_averaged_and_not_the_latest(tmp_path):
    progress, weights = Progress(), {"w": torch.zeros(1)}
    for step, score in enumerate([10, 30, 40, 20], 1):
        progress.step, weights["w"][0] = step, step
        progress.curve.append({"step": step, "bleu": {"dev en-de": score}})
        keep_if_best(tmp_path, weights, progress, 2)

    average_best(tmp_path, weights, progress, 2)

    assert weights["w"].item() == (2 + 3) / 2


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    uneven = torch.randn(1, 32, 16) * torch.logspace(0, -1.5, 16)

    values = torch.linalg.svdvals(orthogonalized(uneven))

    assert values.max() / values.min() < 2.5


@pytest.mark.parametrize("rank", [1, 5, 64])
def test_muon_gives_the_plain_iterations_result_in_float32(monkeypatch, rank):
    monkeypatch.setattr("tureen.training.optimizer.computes_bfloat16", lambda device: False)
    torch.manual_seed(rank)
    gradient = 1e-4 * torch.randn(64, rank) @ torch.randn(rank, 256)
    plain = gradient.double() / gradient.norm()
    for _ in range(5):
        gram = plain @ plain.T
        plain = 3.4445 * plain + (-4.7750 * gram + 2.0315 * gram @ gram) @ plain

    error = orthogonalized(gradient[None])[0] - plain / plain.square().mean().sqrt()

    assert error.square().mean().sqrt() < 0.01


@pytest.mark.parametrize(("final", "rates"), [(0, [0.5, 0.5, 0]), (0.6, [0.5, 0.8, 0.6])])
def test_the_rate_rises_and_then_falls_to_the_final_rate(final, rates):
    schedule = Schedule(rates={"decoder": 1}, steps=100, warmup=0.1, final_rate=final)

    assert [schedule.rate(Progress(step=step)) for step in (5, 50, 100)] == pytest.approx(rates)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("I'm sure it's fine, we'll see.", "I am sure it is fine, we will see."),
        ("I can't log in and it won't start.", "I cannot log in and it will not start."),
        ("Don't worry, you're not late.", "Do not worry, you are not late."),
        ("It's already been sent, I'd like it.", "It has already been sent, I would like it."),
        ("Why doesn't the app start? It works, doesn't it?", None),
        ("Can't you see Anna's order? Let's look.", None),
        ("It's stopped, and I'd paid.", None),
    ],
)
def test_contractions_are_spelled_out_only_where_that_is_safe(short, long):
    assert spelled_out(short, "en") == (long or short)
    assert spelled_out(short, "de") == short


@torch.no_grad()
def test_smoothing_for_int8_leaves_the_function_as_it_was(toy_model, mix):
    model, batch = Model.load(toy_model), next(mix.batches())

    def states():
        network = model.network
        encoded = network.encode(batch.source)
        return network.decode("decoder", encoded, batch.target), network.draft(encoded)

    before = states()
    quantize(model, [batch])

    torch.testing.assert_close(states(), before, atol=1e-3, rtol=1e-3)


def test_a_shortlist_is_short_and_holds_an_unseen_sentences_translation(subwords):
    # Only one pair runs this way, but the others teach as much.
    first, *others = toy_pairs("train")
    lexicon = learn_lexicon(
        [first, *map(Pair.reversed, others)], subwords, ["en", "de"], common_pieces=5
    )

    shortlists = Shortlists(lexicon, "de", len(subwords))
    for pair in toy_pairs("test"):
        shortlist = shortlists.for_source(subwords.encode_source(pair.source, "de"))
        assert set(subwords.encode(pair.target)) <= set(shortlist.tolist())
    assert len(shortlists.for_source(subwords.encode_source("Anna", "de"))) < len(subwords) / 2


@pytest.mark.parametrize("seed", range(50))
def test_noise_keeps_both_sides_numbers_and_sentinels_alike(seed):
    noise = Noise(sentinels=0.5, inserts=0.5, numbers=1, lower_case=0.3, typos=0.5)
    pair = "Hi Anna, order 48213 costs 59 euros.", "Hallo Anna, Bestellung 48213 kostet 59 Euro."

    source, target = noise.apply(*pair, Random(seed), sentinels=20)

    marks = [sorted(re.findall(r"<extra_id_\d+>|\d+", text)) for text in (source, target)]
    assert marks[0] == marks[1]


@pytest.mark.parametrize(
    ("english", "german", "address"),
    [
        ("Can you wait?", "Können Sie warten?", "formal"),
        ("Can you wait?", "Kannst du warten?", "informal"),
        ("Can you wait?", "Könnt ihr warten?", "plural"),
        ("Wait a moment.", "Warte einen Moment.", "informal"),
        ("They are waiting.", "Sie warten.", "none"),
    ],
)
def test_the_form_of_address(english, german, address):
    assert address_of(english, german) == address


def test_a_held_out_sentence_is_known_on_either_side_however_it_is_typed():
    held_out = HeldOut()
    held_out.add("Where is my new parcel? It is late.", "en")

    assert held_out.touches(Pair("de", "en", "Wo ist mein Paket?", "where is my new parcel"))
    assert not held_out.touches(Pair("en", "de", "Where is my coat?", "Wo ist mein Mantel?"))


@pytest.mark.parametrize("seed", range(5))
def test_compacting_a_batch_keeps_every_row_and_saves_padding(seed):
    random = Random(seed)
    rows = [[[n + 3] * random.choice([2, 3, 4, 40]) for _ in "st"] for n in range(50)]
    source, target = (padded(list(side)) for side in zip(*rows, strict=True))
    batch = Batch(source, target, torch.arange(60), torch.zeros(60), target, source)

    parts = batch.compacted(50)

    found = [
        [side[side > 0].tolist() for side in row]
        for part in parts
        for row in zip(part.source, part.labels, strict=True)
    ]
    assert sorted(found) == rows
    assert sum(part.target.numel() for part in parts) < 0.5 * target.numel()
    assert len(batch.compacted(10_000)) == 1
