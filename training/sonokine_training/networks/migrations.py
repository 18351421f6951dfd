"""Loading weights that were saved in format 1, which has other submodule names and lacks some submodules."""

from collections.abc import Collection, Mapping
from functools import partial

import torch
from torch import Tensor, nn

# By network: each format-1 submodule name, at any depth, and its current name. A current name must not also be a
# format-1 name of the same network, because the keys of every state_dict are passed through this table.
FORMAT_1_NAMES = {
    "strain": {
        "read": "input_projection",
        "encode": "encoder",
        "down": "downsample",
        "up": "decoder_projection",
        "read_surprise": "innovation_projection",
        "decode": "decoder",
        "settle": "regularization_head",
        "finish": "upsample_head",
        "think": "residual_block",
        "doubt": "error_head",
        "first": "conv1",
        "second": "conv2",
    },
    "sweep": {
        "read": "decorrelation_estimator",
        "read_patch": "patch_encoder",
        "guess": "decorrelation_head",
        "rounds": "refinement_blocks",
        "tissue": "tissue_encoder",
        "scanner": "scanner_encoder",
        "context": "context_encoder",
        "read_step": "step_projection",
        "sequence": "temporal_blocks",
        "mix": "channel_mixer",
        "judge_beam": "beam_estimator",
        "read_band": "band_projection",
        "read_bands": "band_mixer",
        "compare": "calibration_encoder",
        "judge": "beam_head",
        "revise": "calibration_head",
        "read_fit": "fit_projection",
        "read_fits": "sweep_projection",
        "summarise_step": "embedding_projection",
        "motion": "motion_blocks",
        "correct": "correction_head",
        "doubt": "interval_head",
        "first": "linear1",
        "second": "linear2",
    },
    "mpwc": {"narrow": "feature_projections"},
}

# The submodules that format 1 lacks. With all their weights at zero, the network computes what it did without them.
STRAIN_ADDITIONS = frozenset({"independence_head", "thin_layer_head"})


def register_addition_migration(network: nn.Module, submodule_names: Collection[str]) -> None:
    """Make `network.load_state_dict` load zeros into `submodule_names` if the weights have none of those submodules."""
    network.register_load_state_dict_pre_hook(partial(_add_zero_weights, frozenset(submodule_names)))


def _add_zero_weights(
    submodule_names: frozenset[str], network: nn.Module, state_dict: dict[str, Tensor], prefix: str, *_: object
) -> None:
    additions = {
        prefix + key: torch.zeros_like(values)
        for key, values in network.state_dict().items()
        if not submodule_names.isdisjoint(key.split("."))
    }
    if additions.keys().isdisjoint(state_dict):
        state_dict.update(additions)


def register_key_migration(network: nn.Module, renames: Mapping[str, str]) -> None:
    """Make `network.load_state_dict` accept format-1 keys as well as current ones.

    Args:
        network: The top-level module of a network.
        renames: That network's entry in `FORMAT_1_NAMES`.
    """
    network.register_load_state_dict_pre_hook(partial(_migrate_keys, renames))


def _migrate_keys(
    renames: Mapping[str, str], _network: nn.Module, state_dict: dict[str, Tensor], prefix: str, *_: object
) -> None:
    """Rename the keys under `prefix` in place. torch passes its hooks a copy of the caller's dictionary."""
    for key in list(state_dict):
        if key.startswith(prefix):
            names = key.removeprefix(prefix).split(".")
            migrated_key = prefix + ".".join(renames.get(name, name) for name in names)
            state_dict[migrated_key] = state_dict.pop(key)
