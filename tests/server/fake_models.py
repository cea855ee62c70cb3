"""Run as a script, this is `tureen` with toy models. Its workers import it by name."""

import os
import re
import sys
import time
from pathlib import Path

from tureen import Translator
from tureen.cli import main, options
from tureen.translation.engine import Hypothesis

TABLE = """
hello/hallo/bonjour where/wo/où is/ist/est my/mein/mon parcel/paket/colis the/das/le
thanks/danke/merci here/hier/ici good/gut/bon you/sie/vous today/heute/aujourdhui
money/geld/argent door/tür/porte
"""
WORDS = [dict(zip(("en", "de", "fr"), row.split("/"), strict=True)) for row in TABLE.split()]
DIRECTIONS = {None: "en-de de-en", "to-french": "en-fr en-de", "from-french": "fr-en"}


class Toy:
    """Translates word for word. A few words make it doubt, wait, fail or die."""

    sentinels = 5
    context_turns = 1
    max_subwords = 60

    def __init__(self, name):
        self.directions = [tuple(pair.split("-")) for pair in DIRECTIONS[name].split()]
        self.knows_languages = name is None

    def count_subwords(self, text):
        return len(text.split())

    def can_spell(self, text):
        return not re.search(r"[^ -;=?-~äöüßÄÖÜù]", text)

    def language_scores(self, text):
        words = re.findall(r"\w+", text.lower())
        return {
            code: sum(-2.0 if any(row[code] == word for row in WORDS) else -20.0 for word in words)
            for code in ("en", "de")
            if self.knows_languages
        }

    def translate(self, requests, *, explain=False):
        return [self._translate(request, explain) for request in requests]

    def alternatives(self, request, count):
        best = self._translate(request, False)
        others = (Hypothesis(text=f"{word} {best.text}", logprobs=(-1.0,)) for word in ("Na", "So"))
        return [best, *others][:count]

    def _translate(self, request, explain):
        if "explode" in request.text:
            raise ValueError(request.text)
        if "vanish" in request.text:
            os._exit(9)
        while "linger" in request.text and not Path(os.environ["GATE"]).exists():
            time.sleep(0.01)
        words = {row[request.source]: row[request.target] for row in WORDS}
        words |= {"you": "du"} if request.formality == "informal" else {}
        words |= {"ditto": request.context[-1]} if request.context else {}

        def look_up(word):
            found = words.get(word[0].lower(), word[0])
            return found.capitalize() if word[0].istitle() else found

        text = re.sub(r"\w+", look_up, request.text)
        drafts = (text.replace("Paket", "Pakt"), text.replace("Wo", "Wer"))
        return Hypothesis(
            text=text,
            logprobs=(-2.0 if "perhaps" in text.lower() else -0.1,),
            candidates=tuple(d.replace("heute", "hüte") for d in drafts) if explain else (),
        )


def make_translator(flags, model):
    return Translator(
        Toy(model), formality=flags.formality, glossary=flags.glossary, memory=flags.memory
    )


if __name__ == "__main__":
    import fake_models

    options.make_translator = fake_models.make_translator
    sys.exit(main.main())
