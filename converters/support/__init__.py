"""What the formats share."""

from nnertk.converters.support.options import Annotation, Coordination, Language, Options, Unit, Variant
from nnertk.converters.support.sources import MAX_FILE_BYTES, Source, strip_ending, with_line_feeds
