"""The least that translates a file with CTranslate2's batched greedy search. It runs on its own:

python peer_script.py MODEL SUBWORDS TAG FILE THREADS
"""

import sys


def main(model: str, subwords: str, tag: str, path: str, threads: str) -> None:
    # CTranslate2 imports these wherever they are installed, which would slow its start unfairly.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(subwords)
    translator = ctranslate2.Translator(
        model, compute_type="int8", inter_threads=int(threads), intra_threads=1
    )
    with open(path, encoding="utf-8") as lines:  # noqa: PTH123
        rows = ([tag, *pieces.encode(line, out_type=str), "</s>"] for line in lines)
        results = translator.translate_iterable(
            rows, max_batch_size=1024, batch_type="tokens", beam_size=1
        )
        for result in results:
            print(pieces.decode(result.hypotheses[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
