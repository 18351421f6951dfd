import pickle

from sonokine.core.errors import InvalidInputError, SonokineError, TooLargeError, get_error_type


def test_error_keeps_its_code_and_field_across_processes():
    error = pickle.loads(pickle.dumps(InvalidInputError("message", code="missing_scale", field="pixel_mm")))
    assert (str(error), error.code, error.field, error.status) == ("message", "missing_scale", "pixel_mm", 422)


def test_status_selects_the_error_type():
    assert get_error_type(413) is TooLargeError
    assert get_error_type(500) is get_error_type(502) is SonokineError
