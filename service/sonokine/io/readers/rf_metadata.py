"""The acquisition parameters that an RF file states."""

import math
from dataclasses import dataclass

from sonokine.io.readers.array_selection import ArrayFile


@dataclass(frozen=True, slots=True)
class MetadataField:
    """How files store the value of one `RfOptions` field.

    Attributes:
        aliases: The variable names in use, in lower case.
        si_factor: The factor from the SI unit to the option's unit. A variable may be in either.
        plausible_range: The values that are accepted, in the option's unit.
    """

    aliases: tuple[str, ...]
    si_factor: float
    plausible_range: tuple[float, float]

    def is_plausible(self, value: float) -> bool:
        """Return whether `value`, in the option's unit, lies in `plausible_range`."""
        minimum, maximum = self.plausible_range
        return minimum <= value <= maximum


METADATA_FIELDS = {
    "sampling_mhz": MetadataField(("sampling_mhz", "fs", "sampling_frequency", "samplingfrequency"), 1e-6, (0.5, 2000)),
    "centre_mhz": MetadataField(
        ("centre_mhz", "fc", "f0", "center_frequency", "demodulation_frequency"), 1e-6, (0.2, 500)
    ),
    # A variable called "pitch" is the spacing of the probe's elements, not of the lines.
    "pitch_mm": MetadataField(("pitch_mm", "line_spacing"), 1e3, (0.005, 5)),
    "sound_speed_m_s": MetadataField(("sound_speed_m_s", "sound_speed", "c", "c0"), 1, (1300, 1800)),
    "radius_mm": MetadataField(("radius_mm",), 1, (0, 500)),
    "line_spacing_deg": MetadataField(("line_spacing_deg",), 1, (0.01, 5)),
    "frame_rate_hz": MetadataField(("frame_rate_hz",), 1, (0.01, 100_000)),
    "depth_axis": MetadataField((), 1, (0, 1)),
}
SECTOR_FIELDS = {"radius_mm", "line_spacing_deg"}


def read_metadata(file: ArrayFile) -> dict[str, float]:
    """Return the plausible acquisition parameters in `file`, by option name and in that option's unit."""
    metadata = {}
    for option_name, metadata_field in METADATA_FIELDS.items():
        values = [file.contents.rf_metadata.get(option_name, math.nan)]
        if (variable := file.find_metadata(metadata_field.aliases)) is not None:
            values += [float(variable) * metadata_field.si_factor, float(variable)]
        if plausible_values := list(filter(metadata_field.is_plausible, values)):
            metadata[option_name] = plausible_values[0]
    if metadata.keys() >= SECTOR_FIELDS:
        return metadata
    return {name: value for name, value in metadata.items() if name not in SECTOR_FIELDS}
