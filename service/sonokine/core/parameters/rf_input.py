"""The options that say how to read RF frames."""

from typing import Annotated, Literal

from pydantic import Field

from sonokine.core.parameters.base import CommaSeparated, Index, Options

# A plain assignment, because pydantic would give a `type` alias its own entry in the JSON schema.
IqLayout = Literal["interleaved", "lines", "last-axis"]


class RfInputOptions(Options):
    """How to read RF or IQ frames, and their geometry."""

    sampling_mhz: float | None = Field(None, ge=0.1, le=2000, description="The sampling rate", examples=[40])
    pitch_mm: float | None = Field(None, ge=0.002, le=10, description="The distance between lines", examples=[0.1])
    centre_mhz: float | None = Field(None, ge=0.1, le=500, description="For IQ: the demodulation frequency")
    sound_speed_m_s: float | None = Field(None, ge=300, le=7000, description="1540 unless given")
    depth_axis: int | None = Field(
        None, ge=0, le=1, description="A frame's depth axis, where its carrier does not tell"
    )
    iq_layout: IqLayout | None = Field(
        None, description="For IQ stored as real values: I and Q alternate along depth, across lines, or on a last axis"
    )
    raw_shape: Annotated[tuple[Annotated[Index, Field(ge=1)], ...], CommaSeparated] | None = Field(
        None, min_length=2, max_length=4, description="For raw binary: its shape, slowest axis first, as 256,2048"
    )
    raw_type: (
        Literal["int8", "uint8", "int16", "uint16", "int32", "float32", "float64", "complex64", "complex128"] | None
    ) = Field(None, description="For raw binary: its type, little-endian")
    raw_offset_bytes: int = Field(0, ge=0, description="For raw binary: the length of its header")
    raw_frame_header_bytes: Index = Field(0, description="For raw binary: the length of the header before each frame")
