"""Every setting of a model and its training, with its default. docs/settings.md is tested against this.

A model folder stores all its settings, so a default may change. A setting added later is missing from
older folders, so `training/folder.py` must then supply the value that they were trained with.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

Size = Annotated[int, Meta(ge=1, le=2**16)]
SizeOrOff = Annotated[int, Meta(ge=0, le=2**16)]
Count = Annotated[int, Meta(ge=1, le=2**31)]
CountOrOff = Annotated[int, Meta(ge=0, le=2**31)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Window = Annotated[int, Meta(ge=0, le=20)]
ModelName = Literal[
    "segmental", "local", "linear-crf", "cascaded-crf", "semi-crf", "mention-hypergraph", "mention-separators"
]
_NOT_FILES = {"vectors": ("train", "random"), "clusters": ("train", "none")}


def _about(description: str, *only: str, unless: str = "", decoding: bool = False) -> Meta:
    """`only` names the models or the kinds of encoder that read it. `predict` may change a `decoding` one."""
    return Meta(description=description, extra={"only": only, "unless": unless, "decoding": decoding})


def _neural(description: str) -> Meta:
    return _about(description, "lstm", "transformer")


def _features(description: str) -> Meta:
    return _about(description, "features")


def _transformer(description: str) -> Meta:
    return _about(description, "transformer")


def _segmental(description: str, decoding: bool = False) -> Meta:
    return _about(description, "segmental", decoding=decoding)


def _local(description: str, decoding: bool = False) -> Meta:
    return _about(description, "local", decoding=decoding)


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: Annotated[ModelName, _about("The structure that is decoded.")] = "segmental"
    encoder: Annotated[str, _about("`lstm`, `features`, or a transformer's hub name or folder.")] = "lstm"

    # Inputs
    word_dim: Annotated[SizeOrOff, _neural("Size of word vectors; 0 is none. A file sets its own.")] = 100
    vectors: Annotated[
        str, _neural("`train` (skip-gram on the training text), `random`, or a word2vec, GloVe or fastText file.")
    ] = "train"
    max_vectors: Annotated[Count, _neural("Most words kept from a file, besides the training words.")] = 500_000
    rare_word_dropout: Annotated[Rate, _neural("How often a word seen once trains as the unknown word.")] = 0.5
    shape_dim: Annotated[SizeOrOff, _neural("Size of each of five affix and shape vectors; 0 is none.")] = 16
    char_encoder: Annotated[Literal["cnn", "lstm"], _neural("What reads a word's characters.")] = "cnn"
    char_dim: Annotated[SizeOrOff, _neural("Size of its output; 0 is none.")] = 96
    pos_dim: Annotated[SizeOrOff, _neural("Size of POS tag vectors; 0 is none.")] = 0
    input_dropout: Annotated[Rate, _about("Dropout on the joined inputs, or of hand-crafted features.")] = 0.5

    # Word BiLSTM
    hidden_dim: Annotated[Size, _neural("Size of each direction of the word BiLSTM.")] = 192
    layers: Annotated[int, Meta(ge=0, le=16), _neural("Its layers; 0 passes the inputs straight on.")] = 1
    hidden_dropout: Annotated[Rate, _neural("Dropout after each layer.")] = 0.3
    passage: Annotated[
        int, Meta(ge=0, le=2000), _about("Most words of a document that are read as one; 0 is a sentence.", "lstm")
    ] = 0
    memory: Annotated[bool, _about("Let a word see its other occurrences in the passage.", "lstm")] = False

    # Transformer
    pooling: Annotated[Literal["first", "last", "mean", "max"], _transformer("From pieces to a word.")] = "mean"
    window: Annotated[SizeOrOff, _transformer("Most pieces read at once; 0 is the model's limit.")] = 0
    context: Annotated[SizeOrOff, _transformer("Words of the same document read on each side.")] = 0
    freeze: Annotated[bool, _transformer("Keep its weights as they are.")] = False
    embeddings: Annotated[str, _transformer("A folder from `features embed`. Implies `freeze`.")] = ""
    checkpointing: Annotated[bool, _transformer("Recompute activations, to save memory.")] = False
    transformer_learning_rate: Annotated[Amount, _transformer("Peak rate of its weights.")] = 1e-4

    # Hand-crafted features
    features: Annotated[
        str, _features("Groups, as in `words,bag` or `auto,-bag`. `auto` is all whose inputs are there.")
    ] = "auto"
    feature_window: Annotated[Window, _features("Words and tags read on each side.")] = 2
    bag_window: Annotated[Window, _features("Words on each side that fill the bag.")] = 5
    affix_length: Annotated[Window, _features("The longest prefix and suffix.")] = 6
    clusters: Annotated[str, _features("`train` (on the training text), `none`, or a `paths` file.")] = "train"
    cluster_count: Annotated[int, Meta(ge=2, le=2000), _features("How many clusters `train` makes.")] = 100
    min_count: Annotated[Count, _features("How often training must see a feature for it to have weights.")] = 2

    # Segmental hypergraph and baselines
    max_length: Annotated[
        Size | Literal["auto", "none"],
        _about("The longest mention, c. `auto` covers 99.5% of them; `none` is c = n.", "segmental", "semi-crf"),
    ] = "auto"
    span_dim: Annotated[Size, _about("Size of each direction of the span BiLSTM.", "segmental", "semi-crf")] = 64
    members: Annotated[
        int,
        Meta(ge=1, le=16),
        _about("Networks that train side by side, whose probabilities are averaged.", "segmental", unless="features"),
    ] = 1
    softmax_margin: Annotated[bool, _segmental("Train with costs; off is plain likelihood.")] = True
    beta: Annotated[Amount, _segmental("Cost of a missed start. A false one costs 1.")] = 3.0
    end_cost: Annotated[Amount, _segmental("Cost of a false or missed end at a true start.")] = 1.0
    decoding: Annotated[
        Literal["probability", "best"], _segmental("Mentions above `threshold`, or the best set.", True)
    ] = "probability"
    threshold: Annotated[Probability, _segmental("The probability that a mention must pass.", True)] = 0.5
    prune_margin: Annotated[
        Amount | Literal["auto", "none"],
        _about(
            "Skip spans whose words put them this far under `threshold`, in log odds. `none` is exact.",
            "segmental",
            unless="features",
            decoding=True,
        ),
    ] = "auto"
    mention_penalty: Annotated[
        Annotated[float, Meta(ge=-1e3, le=1e3)] | Literal["auto"],
        _about(
            "What starting a mention costs in decoding. `auto` is tuned on dev.",
            *(name for name in get_args(ModelName) if name != "local"),
            decoding=True,
        ),
    ] = 0.0

    # Local hypergraphs
    encoders: Annotated[Literal[1, 3, 4], _local("4 is the paper's; 3 shares query and content.")] = 1
    generator_dim: Annotated[Size, _local("Size of the generator LSTM and of the estimators.")] = 128
    query: Annotated[Literal["start", "zero"], _local("The generator's first state.")] = "start"
    bidirectional: Annotated[bool, _local("Add a generator that reads leftwards from ends.")] = True
    focal_alpha: Annotated[Probability, _local("Weight of true boundaries in the focal loss.")] = 0.9
    focal_gamma: Annotated[Amount, _local("Exponent of the focal loss.")] = 2.0
    focal_weight: Annotated[Amount, _local("Weight of the focal losses against the generator's.")] = 4.0
    train_lambda: Annotated[Amount, _local("Candidates for each likely start, in training.")] = 3.0
    decode_lambda: Annotated[Amount, _local("The same, in decoding.", True)] = 1.5
    end_threshold: Annotated[Probability, _local("The end probability that a mention needs.", True)] = 0.2
    merge_threshold: Annotated[
        Probability, _local("The mean probability that a mention needs, when bidirectional.", True)
    ] = 0.45

    # Training
    epochs: Annotated[
        Count | Literal["auto"], _about("`auto` is `min_epochs`, or more until there are `min_steps` steps.")
    ] = "auto"
    min_epochs: Annotated[Count, _about("See `epochs`.")] = 14
    min_steps: Annotated[CountOrOff, _about("See `epochs`.")] = 1000
    batch_tokens: Annotated[Count, _about("Most tokens in a padded batch; a transformer counts pieces.")] = 1000
    batch_size: Annotated[
        Count | Literal["auto"], _about("Most sentences or passages in a batch. `auto` makes at least 25 batches.")
    ] = "auto"
    accumulate: Annotated[Size, _about("Batches whose gradients make one step.")] = 1
    optimizer: Annotated[
        Literal["adamw", "adam", "adagrad", "lbfgs"],
        _about("An epoch of `lbfgs`, for `features` only, is 10 iterations."),
    ] = "adamw"
    learning_rate: Annotated[Amount, _about("Peak rate.")] = 0.004
    vector_learning_rate: Annotated[Amount | Literal["same"], _about("Peak rate of word vectors.")] = "same"
    weight_decay: Annotated[Amount, _about("Decoupled in `adamw`, and otherwise an L2 term.")] = 0.01
    schedule: Annotated[
        Literal["linear", "plateau"], _about("Warm-up and decay, or a tenth after 4 epochs with no gain on dev.")
    ] = "linear"
    warmup: Annotated[Rate, _about("Share of the steps that warm up, in the linear schedule.")] = 0.05
    clip: Annotated[Amount, _about("Largest gradient norm; 0 is no limit.")] = 3.0
    average: Annotated[Rate, _about("Decay of the moving average of weights that is kept; 0 is none.")] = 0.999
    precision: Annotated[
        Literal["auto", "fp32", "bf16", "fp16"],
        _about("Of the network. `auto` is bf16 on a GPU, or in fine-tuning on a CPU, that has it.", decoding=True),
    ] = "auto"
    seed: Annotated[CountOrOff, _about("The same seed gives the same model on one CPU.")] = 1

    @property
    def has_transformer(self) -> bool:
        return self.encoder not in ("lstm", "features")

    @property
    def has_pos(self) -> bool:
        """Once the groups of features have been spelled out."""
        if self.encoder == "features":
            return any(group.startswith("pos") for group in self.features.split(","))
        return bool(self.pos_dim)

    @property
    def files(self) -> dict[str, Path]:
        """The file of vectors or of clusters that training reads, by its setting."""
        key = "clusters" if self.encoder == "features" else "vectors"
        if (name := getattr(self, key)) in _NOT_FILES[key] or (key == "vectors" and not self.word_dim):
            return {}
        return {key: user_path(name)}

    @property
    def reads_documents(self) -> bool:
        return bool(self.context or self.passage)

    @property
    def frozen(self) -> bool:
        return self.freeze or bool(self.embeddings)

    @property
    def fine_tunes(self) -> bool:
        return self.has_transformer and not self.frozen


def about(key: str) -> dict[str, Any]:
    """A setting's `description`, `only`, `unless` and `decoding`."""
    meta = Settings.__annotations__[key].__metadata__[-1]
    return {"description": meta.description, **meta.extra}


def user_path(name: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves `~name` alone if there is no such user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
