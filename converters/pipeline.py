"""A conversion: sources to records, records to clean sentences, and sentences to the parts of a split."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from nnertk.converters.corpus import splits
from nnertk.converters.corpus.extension import earlier_files, extend
from nnertk.converters.corpus.repeats import with_warning_of_repeats
from nnertk.converters.corpus.versions import merge_versions
from nnertk.converters.detection import detect_format, format_for_ends, format_for_fields, require_records
from nnertk.converters.formats import FORMATS, Format, genia
from nnertk.converters.options import Merge, Options
from nnertk.converters.renaming import renamed
from nnertk.converters.standoff.blocks import Document
from nnertk.converters.suggestions import mark_suggestions
from nnertk.data import PARTS, Account, Entity, Mention, Record
from nnertk.data.labels import mention_of
from nnertk.data.raw import leave_out, retokenize, to_sentences, with_distinct_ids
from nnertk.data.validation import check_size
from nnertk.errors import InputError, valid_utf8
from nnertk.io.jsonl import read_records
from nnertk.io.source import Source, list_sources

Parts = dict[str, Iterable[Record]]


@dataclass
class Conversion:
    format: Format
    files: list[Source]
    target: Format
    options: Options
    account: Account

    @classmethod
    def of(cls, paths: list[Path], name: str | None, target: Format, options: Options) -> "Conversion":
        account = Account(options.skip_faults)
        sources = {source.name: source for path in paths for source in list_sources(path)}
        if options.field and not name:
            name = format_for_fields(list(sources.values()), options.field)
        elif options.ends and not name:
            name = format_for_ends(list(sources.values()))
        place = ", ".join(map(str, paths))
        format_, files = detect_format(name, list(sources.values()), place, account, options.field)
        for option in fields(options):
            owners = [other.name for other in FORMATS.values() if option.name in other.options]
            if owners and format_.name not in owners and getattr(options, option.name) != option.default:
                cause = f"this is an option of {' and '.join(owners)}, and the source is {format_.name}"
                raise InputError(f"--{option.name.replace('_', '-')}", cause, "Leave it out.")
        return cls(format_, files, target, options, account)

    def records(self, files: list[Source] | None = None) -> Iterator[Record]:
        """The records, with mentions sorted. Unless repeats are kept, one stays, and a label before a guess."""
        account = self.account
        options = self.options
        keep_duplicates = options.keep_duplicates or genia.VARIANTS[options.variant].keep_duplicates
        for read in with_distinct_ids(self._read(files or self.files), account):
            read.doc_id = valid_utf8(read.doc_id) if isinstance(read.doc_id, str) else read.doc_id
            for record in self._shaped(read):
                if record.entities:
                    for entity in record.entities:
                        entity.type = entity.type.strip()
                    entities = sorted(record.entities, key=_labels_first)
                    record.entities = entities if keep_duplicates else _distinct(entities, record.place, account)
                account.note("records without annotation", record.entities is None)
                yield record

    def _read(self, files: list[Source]) -> Iterator[Record]:
        """The reader's records, with suggestions marked, and a document's versions merged if the user asked."""
        records = self.format.read(files, self.options, self.account)
        records = mark_suggestions(records, self.options.suggestions, self.account)
        if self.options.rename:
            records = renamed(records, self.options.rename, self.account)
        merge = self.options.merge
        if merge is None:
            return with_warning_of_repeats(records, self.account)
        return records if merge is Merge.KEEP else merge_versions(records, merge, self.account)

    def _shaped(self, record: Record) -> Iterator[Record]:
        if record.tokens is None and self.target.holds_text:
            yield record
            return
        if isinstance(record, Document):
            sentences: Iterable[Record] = record.sentences(self.account)
        elif record.tokens is None:
            sentences = to_sentences(record, self.account)
        else:
            sentences = [retokenize(record) if self.options.retokenize else record]
        for sentence in sentences:
            try:
                check_size(sentence)
            except InputError as error:
                leave_out(sentence.entities, error, self.account)
            else:
                yield sentence

    def split(
        self, ratio: str | None, seed: int, lists: Path | None, earlier: Path | None = None
    ) -> tuple[Parts | None, dict[str, Any]]:
        """The parts, or None if the source has none and none were asked for; and how they were made."""
        if (ratio or earlier) and lists:
            flag = "--split" if ratio else "--extend"
            raise InputError(flag, "--split-lists makes a split too", "Give only one of them.")
        shares = splits.parse_ratio(ratio) if ratio else None
        if earlier:
            paths = earlier_files(earlier)
            require_records(paths.values())
            before = {part: read_records(path) for part, path in paths.items()}
            extended = extend(before, self.records(), shares, seed, self.account)
            return dict(extended), {"extends": True, "ratio": ratio, "seed": seed}
        if shares:
            parts = splits.split_by_ratio(self.records(), shares, seed, self.account)
            return dict(parts), {"ratio": ratio, "seed": seed}
        if lists:
            listed = splits.SplitLists(lists)
            how = {"lists": listed.fingerprints, "standard": listed.standard}
            return dict(listed.split(self.records(), self.account)), how
        if self.format.name == "genia":
            return dict(genia.split(list(self.records()), self.options)), {"variant": self.options.variant}
        files: dict[str | None, list[Source]] = {}
        for source, part in splits.parts_named(self.files, by_file=not self.format.package).items():
            files.setdefault(part, []).append(source)
        if None in files or self.format.name == "kbp":
            return None, {}
        return {part: self.records(files[part]) for part in PARTS if part in files}, {"by": "file names"}


def _labels_first(entity: Entity) -> tuple[Mention, bool]:
    """The order of mentions. Of two that are the same, the label comes before the guess."""
    return mention_of(entity), entity.score is not None


def _distinct(entities: list[Entity], place: str, account: Account) -> list[Entity]:
    first: dict[Mention, Entity] = {}
    for entity in entities:
        if first.setdefault(mention_of(entity), entity) is not entity:
            account.drop(entity, "exact duplicate", place)
    return list(first.values())
