"""Serves a simulated rollout under the real OpenTelemetry SDK: otel_rollout.py console|lines|protobuf good|bad URL"""

import random
import sys

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

form, change, url = sys.argv[1:]
EXPORTERS = {
    "console": ConsoleSpanExporter,
    "lines": lambda: ConsoleSpanExporter(formatter=lambda span: span.to_json(indent=None) + "\n"),
    "protobuf": lambda: OTLPSpanExporter(endpoint=url),
}
providers = {}
for version in ("v1", "v2"):
    providers[version] = TracerProvider(resource=Resource.create({"service.version": version}))
    # One batch for each version, so that their lines do not interleave.
    processor = BatchSpanProcessor(EXPORTERS[form](), 10_000, 600_000, 10_000)
    providers[version].add_span_processor(processor)

chance = random.Random(1)


def chat(tracer, finish):
    with tracer.start_as_current_span("chat gpt-4o-mini") as span:
        span.set_attributes(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": "gpt-4o-mini",
                "gen_ai.response.finish_reasons": [finish],
                "gen_ai.usage.input_tokens": chance.randint(800, 1200),
                "gen_ai.usage.output_tokens": 50,
            }
        )


for number in range(400):
    version = "v2" if number % 2 else "v1"
    tracer = providers[version].get_tracer("refunds")
    skips = version == "v2" and change == "bad" and chance.random() < 0.3
    with tracer.start_as_current_span("invoke_agent", attributes={"gen_ai.operation.name": "invoke_agent"}) as run:
        for tool in ["get_order"] if skips else ["get_order", "search_policies"]:
            chat(tracer, "tool_calls")
            call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
            tracer.start_span(f"execute_tool {tool}", attributes=call).end()
        chat(tracer, "stop")
        run.set_attributes({"app.resolved": True, "app.escalated": False, "app.retries": 0})

for provider in providers.values():
    provider.shutdown()
