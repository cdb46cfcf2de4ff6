"""An output of records: in nnertk's own formats, or in any that `convert` writes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nnertk.api.earlier_guesses import EarlierGuesses
from nnertk.api.reporting import LOG
from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.io.destination import Destination, Kind, Protected
from nnertk.io.jsonl import encode_record
from nnertk.io.look_ahead import look_ahead
from nnertk.io.outputs import CONVERTED, JSONL_ENDINGS, OutputFormat, write_output
from nnertk.io.reading import is_special, is_stream
from nnertk.io.record_tables import MENTIONS, Table
from nnertk.io.scratch import scratch_file
from nnertk.io.texts import InputOptions, ending_of, read_items


@dataclass(frozen=True)
class TaggedOutput:
    path: Path
    format: OutputFormat
    converted_to: str | None = None
    """A format of `convert`, which is made from JSONL."""
    table: Table = MENTIONS
    suggestions: bool | None = True
    """Whether the mentions are guesses, for a format of `convert`. None goes by their scores."""

    @classmethod
    def parse(
        cls, path: Path, to: str | None, table: Table = MENTIONS, suggestions: bool | None = True
    ) -> "TaggedOutput":
        """From `-o` and `--to`."""
        if to and to.lower() in list(OutputFormat):
            return cls(path, OutputFormat(to.lower()), None, table)
        if not to and ending_of(path) not in CONVERTED:
            return cls(path, OutputFormat.by_name(path), None, table)
        from nnertk.converters.formats import format_named

        target = format_named(to or CONVERTED[ending_of(path)], "--to", also=OutputFormat)
        return cls(path, OutputFormat.JSONL, target.name, table, suggestions)

    def check_format(self) -> None:
        """Refuse a path at which this format cannot be written."""
        self.format.check(self.path)
        if self.converted_to:
            from nnertk.converters.convert import check_single_output

            check_single_output(self.path, self.converted_to)

    def check(self, inputs: Iterable[Path], protected: Iterable[Protected], earlier: EarlierGuesses) -> None:
        """Refuse also a path at which guesses would do harm. Call it before slow work."""
        self.check_format()
        if self.converted_to:
            from nnertk.converters.formats import format_named

            target = format_named(self.converted_to, "--to")
            earlier = replace(earlier, unmarked_format=None if target.marks_suggestions else target.name)
            kind = Kind(f"a {target.name} file of guesses", earlier, (target.ending,), (), bool(target.write_folder))
        elif self.format is OutputFormat.JSONL:
            kind = Kind("a file of tagged records", earlier, JSONL_ENDINGS, ())
        else:
            kind = Kind(self.table.name, self.table.is_held_by, (f".{self.format}",), ())
        Destination.checked(self.path, kind, inputs, protected)

    @property
    def is_table(self) -> bool:
        return self.format is not OutputFormat.JSONL

    def write(self, records: Iterable[Record], tagged_field: str = "", keeps_reviews: bool = False) -> None:
        """Write the records.

        Args:
            records: They are read once.
            tagged_field: The `--field` of their text.
            keeps_reviews: Whether to refuse to replace a table that has a column which the records lack.
        """
        if self.converted_to:
            with scratch_file() as tagged:
                with tagged.open("wb") as stream:
                    stream.writelines(map(encode_record, records))
                self.convert(tagged)
        elif self.is_table and self.table.user_columns:
            with look_ahead(self._counting(records), self.path) as (ahead, records):
                table = self.table.with_all_columns_of(ahead, tagged_field)
                if keeps_reviews:
                    table.refuse_to_lose_columns(self.path)
                write_output(records, self.path, self.format, table)
        else:
            write_output(records, self.path, self.format, self.table)

    def _counting(self, records: Iterable[Record]) -> Iterator[Record]:
        without_mentions = 0
        for record in records:
            if not record.entities:
                without_mentions += 1
            yield record
        self.note_missing_rows(without_mentions)

    def note_missing_rows(self, without_mentions: int) -> None:
        if without_mentions and self.is_table and not self.table.has_all_rows:
            texts = plural(without_mentions, "text")
            LOG.info(f"The table has no row for {texts} with no mention. Add --all-rows to give each text a row.")

    def convert(self, tagged: Path) -> None:
        """Write the output from a file of the tagged records."""
        from nnertk.converters.convert import convert
        from nnertk.converters.options import Merge, Options

        options = Options(suggestions=self.suggestions, merge=Merge.KEEP)
        try:
            report = convert(
                [tagged], self.path, options, LOG.info, LOG.warning, "jsonl", self.converted_to, is_whole=True
            )
        except InputError as error:  # The user knows nothing of the temporary file.
            raise InputError(error.place.replace(str(tagged), "records"), error.cause, error.remedy) from None
        if report.dropped:
            LOG.warning(f"{self.path} lacks {plural(len(report.dropped), 'mention')} of the records.")


def input_folders(inputs: Iterable[Path], output: Path, options: InputOptions) -> list[Protected]:
    """The folders from which the next shard, or the next run, would read this output."""
    folders = [path for path in inputs if path.is_dir() and options.takes(output)]
    return [Protected(folder, f"lie in the input folder {folder}") for folder in folders]


def model_parts(folder: Path) -> list[Protected]:
    """The files that the model has, or could have. Others may lie in its folder."""
    from nnertk.storage.folder import ALL_FILES, TRANSFORMER_FOLDER
    from nnertk.taggers.loading import is_outside_tagger, outside_files

    harm = f"replace a part of the model {folder}"
    if is_outside_tagger(folder):
        return [Protected(file, harm) for file in outside_files(folder)]
    return [Protected(folder / name, harm) for name in (*ALL_FILES, TRANSFORMER_FOLDER)]


def read_again(files: Sequence[str], options: InputOptions) -> Iterator[Record]:
    """The sound records of those inputs that can be read twice. The command's own reading reports the rest."""
    regular = [file for file in files if not is_stream(Path(file)) and not is_special(Path(file))]
    return (item for item in read_items(regular, options, lambda _: None) if isinstance(item, Record))
