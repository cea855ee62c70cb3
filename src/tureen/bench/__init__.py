"""Speed and quality beside CTranslate2."""
