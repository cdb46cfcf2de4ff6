"""A transformer's tokeniser through the `tokenizers` library alone, which is all that an exported model may need."""

from typing import Any

from msgspec import Struct

from nnertk.inputs.pieces import PieceTokenizer


class SavedPieces(Struct):
    tokenizer: str
    """As `tokenizers` writes one."""
    limit: int
    padding: int | None
    unknown: int | None
    special: list[int]

    @classmethod
    def of(cls, pieces: PieceTokenizer) -> "SavedPieces":
        own = pieces.tokenizer
        return cls(
            own.backend_tokenizer.to_str(), pieces.limit, own.pad_token_id, own.unk_token_id, own.all_special_ids
        )

    def load(self, pooling: str) -> PieceTokenizer:
        return PieceTokenizer(_PlainTokenizer(self), self.limit, pooling)


class _PlainTokenizer:
    """What `PieceTokenizer` uses of transformers' interface."""

    def __init__(self, saved: SavedPieces) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_str(saved.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.pad_token_id, self.unk_token_id, self.all_special_ids = saved.padding, saved.unknown, saved.special

    def __call__(self, texts: str | list[str], add_special_tokens: bool = True, **_: Any) -> dict[str, Any]:
        if isinstance(texts, str):
            encoded = self._tokenizer.encode(texts, add_special_tokens=add_special_tokens)
            return {"input_ids": encoded.ids, "special_tokens_mask": encoded.special_tokens_mask}
        batch = self._tokenizer.encode_batch_fast(texts, add_special_tokens=add_special_tokens)
        return {"input_ids": [encoded.ids for encoded in batch]}
