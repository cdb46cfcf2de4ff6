"""Random encoders small enough to build in a test, with real tokenisers of each family."""

from collections import Counter

import torch
import transformers as hf
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from tests.helpers import SENTENCES

FAMILIES = ["wordpiece", "bpe", "sentencepiece"]
POSITIONS = 34
TEXT = [" ".join(sentence["tokens"]) for sentence in SENTENCES] + ["a b c d e f g h i j k l m n o p q r s t u v w x"]
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def _tokenizer(family):
    """WordPiece's and Unigram's trainers give another result each time, so their pieces are listed."""
    letters = sorted(set("".join(TEXT)) - {" "})
    words = [word for word, count in Counter(" ".join(TEXT).split()).items() if count > 1 and len(word) > 1]
    if family == "wordpiece":
        pieces = [*_SPECIAL, *letters, *(f"##{letter}" for letter in letters), *words]
        tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif family == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=290, special_tokens=_SPECIAL, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator(TEXT, trainer)
    else:
        pieces = [*_SPECIAL, "\u2581", *letters, *(f"\u2581{word}" for word in words)]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=_SPECIAL.index("<unk>")))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    names = dict(zip(["bos_token", "pad_token", "eos_token", "unk_token"], _SPECIAL, strict=True))
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def build(folder, family, seed=0, config_class=None, **changes):
    tokenizer = _tokenizer(family)
    kinds = {"wordpiece": hf.BertConfig, "bpe": hf.RobertaConfig, "sentencepiece": hf.XLMRobertaConfig}
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
    config = (config_class or kinds[family])(
        vocab_size=len(tokenizer), max_position_embeddings=POSITIONS, pad_token_id=1, **sizes | changes
    )
    torch.manual_seed(seed)
    hf.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def build_all(root):
    return {family: build(root / family, family) for family in FAMILIES}
