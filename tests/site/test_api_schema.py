"""Generated requests get only the answers that the OpenAPI document describes. No socket is used."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from diam_arena.site import web
from diam_arena.site.accounts.rules import new_token
from tests.site.rounds.routes import furnish

CHECKS = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]


@pytest.mark.slow
def test_the_api_keeps_to_its_document(world):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", web.application())
    headers, statuses = {"Authorization": f"Bearer {new_token('olga')}"}, {}
    furnish(world)

    def try_out(operation):
        real = {
            "slug": "main",
            "number": 1,
            "id": world.games[0].id if "games" in operation.path else world.new.id,
        }
        known = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}
        cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(strategies.one_of(cases), strategies.booleans())
        def run(case, is_made_up):
            case.path_parameters = case.path_parameters if is_made_up else known
            response = case.call_and_validate(headers=headers, checks=CHECKS)
            statuses.setdefault(operation.label, set()).add(response.status_code)

        run()

    for found in schema.get_all_operations():
        try_out(found.ok())
    assert len(statuses) == sum(map(len, schema.raw_schema["paths"].values())) > 15
    assert set().union(*statuses.values()) >= {200, 201, 400, 404}, statuses
