"""Filtering and ordering of file names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal

# Hidden files, what the file managers of macOS and Windows add, and a DICOM medium's index. Paths use "/".
IGNORED_FILE_PATTERN = re.compile(r"(^|/)(__MACOSX/|\.[^/]*$|Thumbs\.db$|desktop\.ini$|DICOMDIR$)", re.IGNORECASE)
SIGNED_NUMBER_PATTERN = re.compile(r"([-+]?\d+(?:[.,]\d+)*)")
EXTENSION_PATTERN = re.compile(r"\.[a-z]{2}[a-z\d]{0,2}$")
SIGN_PREFIXES = ("_", "=")  # These already separate a number from the text before it, so a "-" after them is a sign.


def sort_by_name[T](items: Iterable[T], get_name: Callable[[T], str]) -> list[T]:
    """Return the files of one series, ordered by the numbers in their names.

    One name cannot show whether "-" is a sign or "." a decimal point, so each is decided from the whole series:
    t_0.05 precedes t_0.1 and a-2 precedes a-1 and a0, but 1.9 precedes 1.10 and frame-1 precedes frame-2.
    """
    items = list(items)
    stems = (EXTENSION_PATTERN.sub("", get_name(item).casefold()) for item in items)  # so that a precedes a (1)
    split_names = [SIGNED_NUMBER_PATTERN.split(stem) for stem in stems]
    # A field is one number of the names: its index among their parts, and the text before it.
    texts_by_field = defaultdict(list)
    for parts in split_names:
        for index in range(1, len(parts), 2):
            texts_by_field[index, parts[index - 1]].append(parts[index])
    parsers = {field: _create_number_parser(field[1], texts) for field, texts in texts_by_field.items()}
    keys = [
        [parsers[index, parts[index - 1]](part) if index % 2 else part for index, part in enumerate(parts)]
        for parts in split_names
    ]
    return [items[index] for index in sorted(range(len(items)), key=keys.__getitem__)]


def _create_number_parser(prefix: str, texts: list[str]) -> Callable[[str], list[Decimal]]:
    """Return the function that gives the sort key of each of `texts`, the numbers that follow `prefix` in a series."""
    is_signed = prefix.endswith(SIGN_PREFIXES) or not all(text.startswith("-") for text in texts)
    is_decimal = _are_decimal_numbers(texts)

    def parse_number(text: str) -> list[Decimal]:
        text = (text if is_signed else text.removeprefix("-")).replace(",", ".")
        return [Decimal(text)] if is_decimal else [Decimal(counter) for counter in text.split(".")]

    return parse_number


def _are_decimal_numbers(texts: list[str]) -> bool:
    """Return whether the "." or "," in `texts` is a decimal separator, rather than a separator of counters."""
    suffixes = [re.split(r"[.,]", text)[1:] for text in texts]
    if any(len(suffix) > 1 for suffix in suffixes):
        return False
    long_fractions = [suffix[0] for suffix in suffixes if suffix and len(suffix[0]) > 1]
    # An unpadded counter has no leading zero, and an unpadded fraction no trailing zero. Padded, both sort alike.
    has_leading_zero = any(fraction.startswith("0") for fraction in long_fractions)
    return has_leading_zero or not any(fraction.endswith("0") for fraction in long_fractions)
