"""A further check for schemathesis."""

import schemathesis


@schemathesis.check
def valid_data_passes_validation(
    context: schemathesis.CheckContext, response: schemathesis.Response, case: schemathesis.Case
) -> None:
    """Only extractors and garde rules list `errors`, and they must accept what the document does."""
    is_valid = case.meta is not None and case.meta.generation.mode.is_positive
    if is_valid and response.status_code in (400, 422) and "errors" in response.json():
        raise AssertionError("the document allows a request that validation refuses")
