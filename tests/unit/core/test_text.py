"""Decoding and escaping of text."""

import pytest

from sonokine.core.text import decode_text, escape_control_characters

TEXTS = {
    "empty": "",
    "one row": "1 0 0 0",
    "signed numbers": "-1.0e+00,+0.0e+00,+0.0e+00,+0.0e+00\n" * 4,
    "JSON": '{"name": "Sonde é", "beam": [0.5]}',
    "short manifest": "file,subject\na.npy,1\n",
    "accents and symbols": "file;subject;span_deg;pivot_mm\r\nä.npy;Müller;60°;−3\r\n",
    "CJK and empty cells": "file,subject,,,,,,,,,\r\n𠮷田0.npy,张三\r\n",
    "Cyrillic": "file,subject\nпациент.npy,Иван\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_unicode_round_trips_with_or_without_a_byte_order_mark(text, encoding):
    assert decode_text(text.encode(encoding)) == text
    assert decode_text(f"\N{ZERO WIDTH NO-BREAK SPACE}{text}".encode(encoding)) == text


def test_excel_code_page_is_read():
    assert decode_text("file;subject\r\na.npy;Müller".encode("cp1252")) == "file;subject\r\na.npy;Müller"


def test_binary_data_raises_without_being_quoted():
    with pytest.raises(UnicodeDecodeError) as caught:
        decode_text(b"Doe" + bytes(range(256)))
    assert "Doe" not in str(caught.value)


def test_control_characters_are_escaped():
    assert escape_control_characters("a\x1b[2J\né") == "a?[2J?é"
