"""The torch networks that are trained here and exported to ONNX for the service.

| Network | Entry point | Parts |
|---|---|---|
| Default strain | `strain` | `residual_estimation`, `strain_pyramid`, `strain_blocks`, `fields` |
| Default sweep | `sweep` | `decorrelation`, `beam`, `packed_sequence` |
| Published baselines | `mpwc`, `pairwise` | |

Literal gains and offsets on a layer's input features only normalise their range. Trained weights depend on them, and
on the order in which features are concatenated. Submodule names are state_dict keys (see `migrations`), and
checkpoints store optimiser state in the order in which parameters are registered.
"""
