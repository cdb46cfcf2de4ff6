"""A transformer's tokeniser as an exported folder holds it. Loading it needs `tokenizers`, and not `transformers`."""

from msgspec import Struct

from nnertk.inputs.pieces import PieceTokenizer, SpecialPieces, encoder_of


class SavedPieces(Struct):
    tokenizer: str
    """As `tokenizers` writes one."""
    limit: int
    padding: int | None
    unknown: int | None
    special: list[int]

    @classmethod
    def of(cls, pieces: PieceTokenizer) -> "SavedPieces":
        padding, unknown, special = pieces.special
        return cls(pieces.tokenizer.backend_tokenizer.to_str(), pieces.limit, padding, unknown, special)

    def load(self, pooling: str) -> PieceTokenizer:
        from tokenizers import Tokenizer

        special = SpecialPieces(self.padding, self.unknown, self.special)
        return PieceTokenizer(encoder_of(Tokenizer.from_str(self.tokenizer)), special, self.limit, pooling)
