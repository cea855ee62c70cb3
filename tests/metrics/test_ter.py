import random

from sacrebleu.metrics.lib_ter import translation_edit_rate

from tureen.formats.files import read_lines
from tureen.metrics.ter import align


def test_a_moved_block_is_one_edit_and_is_aligned_in_its_new_place():
    alignment = align("cdabx", "abcd")

    assert alignment.edits == 2
    assert [pair for pair in alignment.pairs if pair[1] is not None] == [
        (2, 0),
        (3, 1),
        (0, 2),
        (1, 3),
    ]


def test_edit_counts_equal_sacrebleus_on_random_pairs():
    rng = random.Random(0)
    for longest, words, cases in [(9, 4, 500), (70, 60, 15), (30, 2, 3)]:
        for _ in range(cases):
            hyp, ref = (rng.choices(range(words), k=rng.randint(0, longest)) for _ in range(2))
            alignment = align(hyp, ref)

            assert alignment.edits == translation_edit_rate(hyp, ref)[0]
            assert sorted(i for i, _ in alignment.pairs if i is not None) == list(range(len(hyp)))
            assert [j for _, j in alignment.pairs if j is not None] == list(range(len(ref)))


def test_edit_counts_equal_sacrebleus_where_the_best_path_leaves_its_band():
    for hyp, ref in [(range(70), range(30, 100)), (range(60, 75), range(80)), ([7], range(120))]:
        assert align(hyp, ref).edits == translation_edit_rate(list(hyp), list(ref))[0]


def test_edit_counts_equal_sacrebleus_on_real_pairs(shared):
    folder = shared / "data/systems/2022.en-de"
    pairs = zip(
        read_lines(folder / "outputs/Online-B.txt"), read_lines(folder / "ref.A.txt"), strict=True
    )
    for hyp, ref in list(pairs)[::8]:
        hyp, ref = hyp.split(), ref.split()
        assert align(hyp, ref).edits == translation_edit_rate(hyp, ref)[0]
