"""Describe a job's form and responses for OpenAPI. The routes parse their own forms, so FastAPI cannot."""

from typing import Any

from sonokine.core.errors import get_error_type
from sonokine.core.formats import MEDIA_TYPES
from sonokine.jobs.spec import AnyJobSpec
from sonokine.server.problems import PROBLEM_MEDIA_TYPE, Problem, create_problem

type Schema = dict[str, Any]

BINARY_SCHEMA = {"type": "string", "format": "binary"}
ERROR_DESCRIPTIONS = {
    400: "The request is not well-formed multipart",
    401: "The API key is missing or wrong",
    403: "The server has no API key, and does not accept this Host or Origin",
    408: "The upload timed out",
    413: "The input exceeds a documented limit",
    415: "A file is empty, damaged or in an unsupported format",
    422: "The input is unusable or ambiguous",
    500: "A bug, or the worker process crashed",
    503: "The queue or the memory is full: see Retry-After",
    504: "The time limit was reached",
}


def _convert_to_form_field(schema: Schema) -> Schema:
    """Return an option's schema as a form sends it: never null, and with a list as comma-separated text."""
    field = schema | schema.get("anyOf", [{}])[0]
    if field.get("type") == "array":
        field = {"type": "string", "description": field.get("description"), "examples": field.get("examples")}
    return {key: value for key, value in field.items() if key not in ("anyOf", "title") and value is not None}


def _prevent_prefilling(field: Schema) -> Schema:
    """Return `field` with an empty example, and with its own examples moved to its description.

    "Try it out" sends each field's example, or else an invented value such as "string" or the minimum. The service
    ignores an empty field.
    """
    description = field["description"]
    if examples := field.get("examples"):
        description = f"{description}. For example, {examples[0]}"
    return field | {"description": description, "examples": [[""] if field["type"] == "array" else ""]}


def _describe_form(job: AnyJobSpec) -> Schema:
    properties: dict[str, Schema] = {}
    for name, file_input in job.inputs.items():
        file_schema = {"type": "array", "items": BINARY_SCHEMA} if file_input.accepts_many else BINARY_SCHEMA
        properties[name] = _prevent_prefilling({**file_schema, "description": file_input.description})
    for name, schema in job.options.model_json_schema()["properties"].items():
        properties[name] = _prevent_prefilling(_convert_to_form_field(schema))
    properties["format"] = {
        "type": "string",
        "enum": list(job.formats),
        "default": job.formats[0],
        "description": "The format of the reply",
    }
    required_names = [] if job.pair_inputs else [job.recording_input.name]
    return {"type": "object", "properties": properties, "additionalProperties": False, "required": required_names}


def _describe_responses(job: AnyJobSpec) -> Schema:
    content = {
        MEDIA_TYPES[name]: {"schema": {"type": "object"} if name == "json" else BINARY_SCHEMA} for name in job.formats
    }
    responses = {"200": {"description": job.reply_description, "content": content}}
    problem_schema = Problem.model_json_schema()
    for status, description in ERROR_DESCRIPTIONS.items():
        example = create_problem(status, f"{description}.", get_error_type(status).default_code)
        problem_content: Schema = {"schema": problem_schema, "example": example.model_dump(exclude_none=True)}
        responses[str(status)] = {"description": description, "content": {PROBLEM_MEDIA_TYPE: problem_content}}
    return responses


def describe_operation(job: AnyJobSpec) -> Schema:
    """Return the `requestBody` and `responses` of the OpenAPI operation of `job`."""
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _describe_form(job)}}},
        "responses": _describe_responses(job),
    }
