"""An encoder and a structure joined. A new model is one file, one row here, and its settings."""

from nnertk.models.base import Model
from nnertk.models.crf import CascadedCRF, LinearCRF
from nnertk.models.flag_models import MentionHypergraph, MentionSeparators
from nnertk.models.local import LocalModel
from nnertk.models.segmental import SegmentalModel
from nnertk.models.semi_crf import SemiCRF

MODELS: dict[str, type[Model]] = {
    "segmental": SegmentalModel,
    "local": LocalModel,
    "linear-crf": LinearCRF,
    "cascaded-crf": CascadedCRF,
    "semi-crf": SemiCRF,
    "mention-hypergraph": MentionHypergraph,
    "mention-separators": MentionSeparators,
}
