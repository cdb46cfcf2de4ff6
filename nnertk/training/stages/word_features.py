"""The stages that learn word vectors or Brown clusters from the raw and the training text."""

from collections.abc import Iterator, Sequence
from functools import partial

from nnertk.data.text.normal_form import fold_case
from nnertk.errors import plural
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.paths import write_paths
from nnertk.features.vectors import passes_over, stream_vectors, write_vectors
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context
from nnertk.training.stages.passages import closest_sentences, read_passages

_CLUSTER_WORDS = 2_000_000


def learn_vectors(context: Context) -> None:
    def text() -> Iterator[Sequence[str]]:
        for passage in read_passages(context.work.artefact(Stage.READ_RAW)):
            yield from passage
        for sentence in context.given_sentences:
            yield sentence.words

    words = sum(map(len, text()))
    passes = passes_over(words)
    context.listener.note(f"Training word vectors on {plural(words, 'word')} of raw and training text.")

    def progress(done: int) -> None:
        context.listener.preparing("word vectors", done, passes * words)

    settings = context.plan.settings
    needed = {fold_case(word) for sentence in context.sentences for word in sentence.words}
    vectors = stream_vectors(text, needed, settings.embedding.word_dim, settings.seed, passes, progress)
    write_vectors(vectors, context.work.artefact(Stage.WORD_VECTORS))


def learn_clusters(context: Context) -> None:
    closest = closest_sentences(context.work.artefact(Stage.READ_RAW), context.sentences, _CLUSTER_WORDS)
    raw = [sentence.words for sentence in closest]
    train = [sentence.words for sentence in context.sentences]
    words = plural(sum(map(len, raw)), "word")
    context.listener.note(f"Learning Brown clusters from the training text, and the {words} most like it.")
    # Given twice, every training word passes the count that keeps rare raw words out.
    bigrams = Bigrams.of(raw + train + train, min_count=2)
    progress = partial(context.listener.preparing, "clustering")
    clusters = cluster(bigrams, context.plan.settings.features.cluster_count, progress)
    write_paths(clusters, context.work.artefact(Stage.CLUSTERS))
