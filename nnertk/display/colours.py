"""The colour of a type on a page. It depends on the type's name alone, so it is the same in every text."""

from zlib import crc32

_FAMILIAR_TYPES = {
    255: ("per", "person", "ps", "protein", "gene"),
    150: ("org", "organization", "organisation", "og", "dna", "chemical"),
    55: ("gpe", "cell_type", "disease"),
    320: ("loc", "location", "lc", "place", "rna"),
    200: ("fac", "facility", "misc", "cell_line"),
    100: ("veh", "vehicle", "date", "dt"),
    5: ("wea", "weapon", "event"),
    288: ("time", "ti"),
}
"""Types that often stand side by side get hues that are far apart, which a hash could not promise."""
_HUES = {name: hue for hue, names in _FAMILIAR_TYPES.items() for name in names}


def hue_of(type_name: str) -> int:
    """An angle in the OKLCH colour space. The style sheet chooses a lightness that can be read in each theme."""
    return _HUES.get(type_name.lower(), crc32(type_name.encode()) % 360)
