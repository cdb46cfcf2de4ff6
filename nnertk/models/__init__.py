"""A model is an encoder joined to a structure. docs/architecture.md says how to add one."""

from nnertk.config.plugins import load_plugin
from nnertk.config.settings import Settings
from nnertk.inputs.lexicon import Vocabulary
from nnertk.models.base import Model
from nnertk.models.crf import CascadedCRF, LinearCRF
from nnertk.models.flag_models import MentionHypergraph, MentionSeparators
from nnertk.models.local import LocalModel
from nnertk.models.segmental import SegmentalModel
from nnertk.models.semi_crf import SemiCRF
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.language_model import LanguageModel
from nnertk.nn.sparse import FeatureEncoder
from nnertk.nn.transformer import Transformer
from nnertk.nn.words import NETWORKS, Pretrained, WordEncoder

MODELS: dict[str, type[Model]] = {
    "segmental": SegmentalModel,
    "local": LocalModel,
    "linear-crf": LinearCRF,
    "cascaded-crf": CascadedCRF,
    "semi-crf": SemiCRF,
    "mention-hypergraph": MentionHypergraph,
    "mention-separators": MentionSeparators,
}


def model_class(name: str) -> type[Model]:
    """One of nnertk's own, or else another package's."""
    return MODELS.get(name) or load_plugin("models", name)


def build_model(settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, types: int) -> Model:
    """An untrained model, over the encoder that the settings describe."""
    model = model_class(settings.model)
    dropout = settings.input_dropout
    if vocabulary.features:
        # A model that reads spans has one block more, for what a span's last word adds.
        blocks = model.output_blocks + 1 if model.reads_spans else model.output_blocks
        encoder = FeatureEncoder(vocabulary.features, model.feature_outputs(types), blocks, dropout, settings.optimizer)
        return model(encoder, types, settings)
    language_model = LanguageModel(settings, vocabulary) if settings.language_model_dim else None
    pretrained = Pretrained(transformer, language_model)
    network = NETWORKS[settings.lstm.word_layer]
    networks = [
        network(Embeddings(settings.embedding, vocabulary), read.size, dropout, settings.lstm)
        for read in pretrained.for_networks(model.networks(settings))
    ]
    return model(WordEncoder(networks, pretrained, settings.spans), types, settings)
