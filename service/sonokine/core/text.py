"""Decoding of text that users supply, and escaping of it for terminals."""

# Unicode, and the code page in which Excel saves CSV in Western locales.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252")


def decode_text(data: bytes) -> str:
    """Decode text in any of ENCODINGS, and remove its byte order mark.

    Raises:
        UnicodeDecodeError: `data` is not valid text.
    """
    import chardet  # Imported here, so that the command starts quickly.

    return data.decode(chardet.detect(data, include_encodings=ENCODINGS)["encoding"] or "utf-8")


def escape_control_characters(text: str) -> str:
    """Replace unprintable characters by "?", so that a file's name or contents cannot send terminal commands."""
    return "".join(character if character.isprintable() else "?" for character in text)
