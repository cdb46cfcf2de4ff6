"""What would help a model that has few labels. docs/results.md has the learning curves behind it."""

from nnertk.config.settings import FEW_SENTENCES, Settings

_ENCODER = "--encoder google-bert/bert-base-cased, or FacebookAI/xlm-roberta-base if the text is not English"
_VECTORS = "word vectors from your own raw text (`nnertk features vectors`, then --set vectors=FILE)"


def small_corpus_advice(sentences: int, settings: Settings) -> str | None:
    """One line that names what the run does not use yet, if the corpus is small."""
    untried = [] if settings.has_transformer else [f"a pretrained encoder ({_ENCODER})"]
    if "vectors" not in settings.files:
        untried.append(_VECTORS)
    if sentences >= FEW_SENTENCES or not untried or settings.encoder == "features":
        return None
    return f"This corpus is small, so try {' and '.join(untried)}."
