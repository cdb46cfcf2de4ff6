"""Every setting of a model and its training, in a struct for each component. docs/settings.md is tested against this.

Users and `model.json` see one flat list of keys, in this order. A model folder stores them all, so a default may
change. A key added later is missing from older folders, so `storage/migrations.py` must supply their value.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, convert, field
from msgspec.structs import fields

Size = Annotated[int, Meta(ge=1, le=2**16)]
SizeOrOff = Annotated[int, Meta(ge=0, le=2**16)]
Count = Annotated[int, Meta(ge=1, le=2**31)]
CountOrOff = Annotated[int, Meta(ge=0, le=2**31)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Window = Annotated[int, Meta(ge=0, le=20)]

_BASELINES = ("linear-crf", "cascaded-crf", "semi-crf", "mention-hypergraph", "mention-separators")
BUILT_IN_MODELS = ("segmental", "local", *_BASELINES)
RATE_KEYS = ("learning_rate", "transformer_learning_rate", "vector_learning_rate")
FEW_SENTENCES = 2_000
"""A corpus of fewer is small."""
BASE_BATCH_TOKENS = 1000
"""The batch for which the default learning rates were tuned."""


class About(NamedTuple):
    description: str = ""
    only: tuple[str, ...] = ()
    """The models or kinds of encoder that read the setting. It inherits its group's."""
    unless: str = ""
    decoding: bool = False
    """Whether `predict` may change it."""


class EmbeddingSettings(Struct, frozen=True):
    word_dim: Annotated[SizeOrOff, About("Size of word vectors; 0 is none. A file sets its own.")] = 100
    vectors: Annotated[
        str, About("`train` (skip-gram on the training text), `random`, or a word2vec, GloVe or fastText file.")
    ] = "train"
    max_vectors: Annotated[Count, About("Most words kept from a file, besides the training words.")] = 500_000
    rare_word_dropout: Annotated[Rate, About("How often a word seen once trains as the unknown word.")] = 0.5
    shape_dim: Annotated[SizeOrOff, About("Size of each of five affix and shape vectors; 0 is none.")] = 16
    char_encoder: Annotated[Literal["cnn", "lstm"], About("What reads a word's characters.")] = "cnn"
    char_dim: Annotated[SizeOrOff, About("Size of its output; 0 is none.")] = 96
    pos_dim: Annotated[SizeOrOff, About("Size of POS tag vectors; 0 is none.")] = 0

    @property
    def reads_forms(self) -> bool:
        """Whether any input depends on how a word is written."""
        return bool(self.word_dim or self.shape_dim or self.char_dim)


class LSTMSettings(Struct, frozen=True):
    word_layer: Annotated[Literal["lstm", "cnn"], About("What gives words their context.")] = "lstm"
    hidden_dim: Annotated[Size, About("Size of each direction of the word BiLSTM, or of the convolutions.")] = 192
    layers: Annotated[int, Meta(ge=0, le=16), About("Its layers; 0 passes the inputs straight on.")] = 1
    hidden_dropout: Annotated[Rate, About("Dropout after each layer.")] = 0.3
    passage: Annotated[
        int,
        Meta(ge=0, le=2000),
        About("Most words of a document that are read as one; a transformer counts pieces. 0 is a sentence."),
    ] = 0
    memory: Annotated[bool, About("Let a word see its other occurrences in the passage.")] = False


class TransformerSettings(Struct, frozen=True):
    mixed_layers: Annotated[Size | Literal["half"], About("How many of its last layers are averaged.")] = "half"
    standardize: Annotated[bool, About("Centre and scale each dimension, as measured on the training text.")] = True
    pooling: Annotated[Literal["first", "last", "mean", "max"], About("From pieces to a word.")] = "mean"
    window: Annotated[SizeOrOff, About("Most pieces read at once; 0 is the model's limit, up to 512.")] = 0
    context: Annotated[SizeOrOff, About("Words of the same document read on each side.")] = 0
    tuned_layers: Annotated[Size | Literal["all"], About("How many of its top layers are trained.")] = "all"
    freeze: Annotated[bool, About("Keep its weights as they are.")] = False
    cache: Annotated[str, About("A folder from `features embed`. Implies `freeze`.")] = field(
        default="", name="embeddings"
    )
    checkpointing: Annotated[bool, About("Recompute activations, to save memory.")] = False
    transformer_learning_rate: Annotated[
        Amount | Literal["auto"],
        About("Peak rate of its weights. `auto` is 0.0001 up to a width of 384 and 0.000025 at 768; `local` has half."),
    ] = "auto"
    transformer_warmup: Annotated[
        Rate | Literal["same"], About("Its own `warmup`. A fast start can make it give every word the same vector.")
    ] = 0.25

    @property
    def frozen(self) -> bool:
        return self.freeze or bool(self.cache)


class FeatureSettings(Struct, frozen=True):
    groups: Annotated[str, About("Groups, as in `words,bag` or `auto,-bag`. `auto` is all whose inputs are there.")] = (
        field(default="auto", name="features")
    )
    feature_window: Annotated[Window, About("Words and tags read on each side.")] = 2
    bag_window: Annotated[Window, About("Words on each side that fill the bag.")] = 5
    affix_length: Annotated[Window, About("The longest prefix and suffix.")] = 6
    clusters: Annotated[str, About("`train` (on the training text), `none`, or a `paths` file.")] = "train"
    cluster_count: Annotated[int, Meta(ge=2, le=2000), About("How many clusters `train` makes.")] = 100
    min_count: Annotated[Count, About("How often training must see a feature for it to have weights.")] = 2


class SpanSettings(Struct, frozen=True):
    max_length: Annotated[
        Size | Literal["auto", "none"],
        About("The longest mention, in tokens. `auto` covers 99.5% of train's and dev's; `none` is no limit."),
    ] = "auto"
    span_layer: Annotated[Literal["lstm", "ends"], About("What scores a span: a BiLSTM in it, or its ends.")] = "lstm"
    span_dim: Annotated[Size, About("Size of each direction of the span BiLSTM, or of the layer over ends.")] = 64
    biaffine_dim: Annotated[SizeOrOff, About("Size of a biaffine term over a span's two ends; 0 is none.")] = 0

    @property
    def cap(self) -> int | None:
        return self.max_length if isinstance(self.max_length, int) else None


class SegmentalSettings(Struct, frozen=True):
    networks: Annotated[
        int,
        Meta(ge=1, le=16),
        About("Networks that train side by side, whose probabilities are averaged.", unless="features"),
    ] = field(default=1, name="members")
    softmax_margin: Annotated[bool, About("Train with costs; off is plain likelihood.")] = True
    beta: Annotated[Amount, About("Cost of a missed start. A false one costs 1.")] = 3.0
    end_cost: Annotated[Amount, About("Cost of a false or missed end at a true start.")] = 1.0
    label_recall: Annotated[
        Rate | Literal["auto"],
        About("The share of their mentions that partial records list. `auto` compares them with complete ones."),
    ] = "auto"
    decoding: Annotated[
        Literal["probability", "best"], About("Mentions above `threshold`, or the best set.", decoding=True)
    ] = "probability"
    threshold: Annotated[
        Probability | Literal["auto"],
        About("The least score of a mention. `auto` is the model's own line for each type.", decoding=True),
    ] = "auto"
    prune_margin: Annotated[
        Amount | Literal["auto", "none"],
        About(
            "Skip spans whose words put them this far under `threshold`, in log odds. `none` is exact.",
            unless="features",
            decoding=True,
        ),
    ] = "auto"
    gap_window: Annotated[
        Annotated[int, Meta(ge=0, le=96)] | Literal["auto"],
        About("Most words from the start to the end of a mention with gaps; 0 finds none.", unless="features"),
    ] = "auto"
    gap_penalty: Annotated[
        Annotated[float, Meta(ge=-1e3, le=1e3)] | Literal["auto"],
        About("What starting a mention with gaps costs. `auto` is tuned on dev.", unless="features", decoding=True),
    ] = "auto"

    @property
    def window(self) -> int:
        """`gap_window`, which a plan has set if training has any mention with gaps."""
        return 0 if self.gap_window == "auto" else self.gap_window


class LocalSettings(Struct, frozen=True):
    networks: Annotated[Literal[1, 3, 4], About("4 is the paper's; 3 shares query and content.")] = field(
        default=1, name="encoders"
    )
    generator_dim: Annotated[Size, About("Size of the generator LSTM and of the estimators.")] = 128
    query: Annotated[Literal["start", "zero"], About("The generator's first state.")] = "start"
    bidirectional: Annotated[bool, About("Add a generator that reads leftwards from ends.")] = True
    focal_alpha: Annotated[Probability, About("Weight of true boundaries in the focal loss.")] = 0.9
    focal_gamma: Annotated[Amount, About("Exponent of the focal loss.")] = 2.0
    focal_weight: Annotated[Amount, About("Weight of the focal losses against the generator's.")] = 4.0
    train_lambda: Annotated[Amount, About("Candidates for each likely start, in training.")] = 3.0
    decode_lambda: Annotated[Amount, About("The same, in decoding.", decoding=True)] = 1.5
    end_threshold: Annotated[Probability, About("The end probability that a mention needs.", decoding=True)] = 0.2
    merge_threshold: Annotated[
        Probability | Literal["auto"], About("As `threshold`, for a bidirectional local model.", decoding=True)
    ] = "auto"


class LoopSettings(Struct, frozen=True):
    epochs: Annotated[
        Count | Literal["auto"], About("`auto` is `min_epochs`, or more until there are `min_steps` steps.")
    ] = "auto"
    min_epochs: Annotated[Count, About("See `epochs`.")] = 14
    min_steps: Annotated[CountOrOff, About("See `epochs`.")] = 1000
    batch_tokens: Annotated[
        Count | Literal["auto"],
        About("Most tokens in a padded batch; a transformer counts pieces. `auto` is from 1,000 to 4,000."),
    ] = "auto"
    batch_size: Annotated[
        Count | Literal["auto"], About("Most sentences or passages in a batch. `auto` makes at least 25 batches.")
    ] = "auto"
    accumulate: Annotated[Size, About("Batches whose gradients make one step.")] = 1
    calibrate: Annotated[bool, About("Fit the scores to dev, which changes no mention.")] = True

    @property
    def tokens(self) -> int:
        """`batch_tokens`, with the least that `auto` can be."""
        return BASE_BATCH_TOKENS if self.batch_tokens == "auto" else self.batch_tokens


class RawSettings(Struct, frozen=True):
    max_raw_words: Annotated[Count, About("Most words of `--raw` text that are read.")] = 100_000_000
    pretrain_words: Annotated[CountOrOff, About("How many words the language model reads; 0 is none.")] = 10_000_000
    raw_words: Annotated[
        CountOrOff | Literal["auto"],
        About("How many of them are labelled. `auto` is 5 million for a teacher, and 400,000 in self-training."),
    ] = "auto"


class OptimizerSettings(Struct, frozen=True):
    name: Annotated[
        Literal["adamw", "adam", "adagrad", "lbfgs"],
        About("An epoch of `lbfgs`, for `features` only, is 10 iterations."),
    ] = field(default="adamw", name="optimizer")
    learning_rate: Annotated[Amount, About("Peak rate.")] = 0.004
    vector_learning_rate: Annotated[Amount | Literal["same"], About("Peak rate of word vectors.")] = "same"
    weight_decay: Annotated[Amount, About("Decoupled in `adamw`, and otherwise an L2 term.")] = 0.01
    schedule: Annotated[
        Literal["linear", "plateau"], About("Warm-up and decay, or a tenth after 4 epochs with no gain on dev.")
    ] = "linear"
    warmup: Annotated[Rate, About("Share of the steps that warm up, in the linear schedule.")] = 0.05
    clip: Annotated[Amount, About("Largest gradient norm; 0 is no limit.")] = 3.0
    average: Annotated[Rate, About("Decay of the moving average of weights that is kept; 0 is none.")] = 0.999


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: Annotated[str, About("The structure that is decoded.")] = "segmental"
    encoder: Annotated[str, About("`lstm`, `features`, or a transformer's hub name or folder.")] = "lstm"
    retokenize: Annotated[
        bool, About("Cut each sentence into words as raw text is cut. Off, the model reads a file's own tokens.")
    ] = True
    lowercase_share: Annotated[
        float,
        Meta(ge=0, le=0.5),
        About("The share of sentences that train in lower case. Above 0, text in capitals is read as lower case."),
    ] = 0.15
    swap_share: Annotated[
        Rate,
        About("The share of mentions that each epoch replaces by others of their type.", only=("lstm", "transformer")),
    ] = 0.0
    embedding: Annotated[EmbeddingSettings, About(only=("lstm", "transformer"))] = EmbeddingSettings()
    language_model_dim: Annotated[
        SizeOrOff,
        About(
            "Size of each direction of the language model that `--raw` trains; 0 is none.", only=("lstm", "transformer")
        ),
    ] = 0
    input_dropout: Annotated[Rate, About("Dropout on the joined inputs, or of hand-crafted features.")] = 0.5
    lstm: Annotated[LSTMSettings, About(only=("lstm", "transformer"))] = LSTMSettings()
    transformer: Annotated[TransformerSettings, About(only=("transformer",))] = TransformerSettings()
    features: Annotated[FeatureSettings, About(only=("features",))] = FeatureSettings()
    spans: Annotated[SpanSettings, About(only=("segmental", "semi-crf"))] = SpanSettings()
    segmental: Annotated[SegmentalSettings, About(only=("segmental",))] = SegmentalSettings()
    mention_penalty: Annotated[
        Annotated[float, Meta(ge=-1e3, le=1e3)] | Literal["auto"],
        About("What starting a mention costs in decoding. `auto` is tuned on dev.", unless="local", decoding=True),
    ] = 0.0
    auto_threshold: Annotated[
        Probability,
        About("The model's own line: the probability, before calibration, to pass.", only=("segmental", "local")),
    ] = 0.5
    local: Annotated[LocalSettings, About(only=("local",))] = LocalSettings()
    loop: Annotated[LoopSettings, About()] = LoopSettings()
    raw: Annotated[RawSettings, About()] = RawSettings()
    optimizer: Annotated[OptimizerSettings, About()] = OptimizerSettings()
    precision: Annotated[
        Literal["auto", "fp32", "bf16", "fp16"],
        About("Of the network. `auto` is bf16 on a GPU, or in fine-tuning on a CPU, that has it.", decoding=True),
    ] = "auto"
    seed: Annotated[CountOrOff, About("The same seed gives the same model on one CPU.")] = 1

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        """The defaults, with these flat keys validated and changed."""
        nested: dict[str, Any] = {}
        for key, value in values.items():
            group = KEYS[key].group if key in KEYS else ""
            (nested.setdefault(group, {}) if group else nested)[key] = value
        return convert(nested, cls)

    def as_dict(self) -> dict[str, Any]:
        """Every value, by its flat key."""
        return {key: getattr(getattr(self, k.group) if k.group else self, k.field) for key, k in KEYS.items()}

    def changed(self, **values: Any) -> "Settings":
        return self.from_dict(self.as_dict() | values)

    def with_auto_threshold(self) -> "Settings":
        return self.changed(threshold="auto", merge_threshold="auto")

    def uses(self, key: str) -> bool:
        """Whether this model and encoder read the key. Another package's model may read any model's keys."""
        about = KEYS[key].about
        parts = {self.model, self.encoder_kind}
        others = () if self.model in BUILT_IN_MODELS else BUILT_IN_MODELS
        return about.unless not in parts and (not about.only or not parts.union(others).isdisjoint(about.only))

    @property
    def encoder_kind(self) -> str:
        return self.encoder if self.encoder in ("lstm", "features") else "transformer"

    @property
    def has_transformer(self) -> bool:
        return self.encoder_kind == "transformer"

    @property
    def reads_documents(self) -> bool:
        """Whether a sentence's mentions depend on its neighbours."""
        return bool(self.transformer.context or self.lstm.passage)

    @property
    def has_pos(self) -> bool:
        """Whether the model reads POS tags. Valid once the groups of features have been spelled out."""
        if self.encoder == "features":
            return any(group.startswith("pos") for group in self.features.groups.split(","))
        return bool(self.embedding.pos_dim)

    @property
    def trains_vectors(self) -> bool:
        return self.encoder != "features" and self.embedding.vectors == "train" and self.embedding.word_dim > 0

    @property
    def files(self) -> dict[str, Path]:
        """The file of vectors or of clusters that training reads, by its key."""
        clusters = self.features.clusters
        vectors = self.embedding.vectors
        if self.encoder == "features":
            return {} if clusters in ("train", "none") else {"clusters": user_path(clusters)}
        return {} if vectors in ("train", "random") or not self.embedding.word_dim else {"vectors": user_path(vectors)}

    @property
    def threshold_key(self) -> str | None:
        """The setting that says how many mentions decoding gives, if it can give more or fewer."""
        if self.model == "segmental" and self.segmental.decoding == "probability":
            return "threshold"
        if self.model == "local" and self.local.bidirectional:
            return "merge_threshold"
        return None

    @property
    def chosen_threshold(self) -> float | None:
        """That setting's value, unless it is `auto`."""
        threshold = self.local.merge_threshold if self.model == "local" else self.segmental.threshold
        return None if threshold == "auto" or not self.threshold_key else threshold


class Key(NamedTuple):
    """Where a flat key's value is kept."""

    group: str
    field: str
    type: Any
    about: About


def _keys(struct: type[Struct], group: str = "", only: tuple[str, ...] = ()) -> Iterator[tuple[str, Key]]:
    for info in fields(struct):
        about = info.type.__metadata__[-1]
        if isinstance(info.default, Struct):
            yield from _keys(type(info.default), info.name, about.only)
        else:
            yield info.encode_name, Key(group, info.name, info.type, about._replace(only=about.only or only))


KEYS = dict(_keys(Settings))


def user_path(name: str) -> Path:
    """The path with `~` expanded. Unlike `Path.expanduser`, it leaves `~name` alone if there is no such user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
