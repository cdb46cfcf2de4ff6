"""What would help a model that has few labels. docs/results.md has the learning curves behind it."""

from nnertk.config.settings import FEW_SENTENCES, Settings

_ENCODER = "--encoder google-bert/bert-base-cased, or FacebookAI/xlm-roberta-base if the text is not English"
_RAW = "your own unlabelled text (--raw FILE)"


def small_corpus_advice(sentences: int, settings: Settings, has_raw: bool = False) -> str | None:
    """One line that names what the run does not use yet, if the corpus is small."""
    untried = [] if settings.has_transformer else [f"a pretrained encoder ({_ENCODER})"]
    if "vectors" not in settings.files and not has_raw:
        untried.append(_RAW)
    if sentences >= FEW_SENTENCES or not untried or settings.encoder == "features":
        return None
    return f"This corpus is small, so try {' and '.join(untried)}."
