"""The model architectures that the pipelines can serve."""


def find_input_names(task: str, architecture: str) -> frozenset[str] | None:
    """Return the inputs of a model whose card has `job=task` and `arch=architecture`, or None if it is not served.

    Only that task's pipeline is imported, so that a command starts quickly.
    """
    if task == "strain":
        from sonokine.elastography.estimators import ESTIMATORS as STRAIN_ESTIMATORS

        return STRAIN_ESTIMATORS[architecture].input_names if architecture in STRAIN_ESTIMATORS else None
    if task == "angles":
        from sonokine.freehand.estimators import ESTIMATORS as SWEEP_ESTIMATORS

        return SWEEP_ESTIMATORS[architecture].input_names if architecture in SWEEP_ESTIMATORS else None
    if (task, architecture) == ("hip", "default"):
        from sonokine.hip_dysplasia.network_interface import INPUT_NAME

        return frozenset({INPUT_NAME})
    return None
