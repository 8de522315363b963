"""Drive a gateway from a plain test."""

import asyncio
from dataclasses import dataclass

from pytest_llmmath.errors import LLMMathError
from pytest_llmmath.models.chat import Reply, Request
from pytest_llmmath.models.gateway import Gateway, GatewaySettings
from pytest_llmmath.models.model import Model
from pytest_llmmath.records import Usage

LANES = {
    "direct": {"model": "gpt-4"},
    "litellm": {"model": "gpt-4", "litellm": True},
    "anthropic": {"model": "anthropic/claude-sonnet-4-5"},
}
PROTOCOLS = {
    "chat": {},
    "chat by litellm": {"litellm": True},
    "completions": {"api": "completions"},
    "responses": {"api": "responses"},
    "anthropic": LANES["anthropic"],
    "deepseek": {"model": "deepseek/deepseek-reasoner"},
    "gemini": {"model": "gemini/gemini-3.5-flash"},
    "ollama_chat": {"model": "ollama_chat/qwen3"},
    "ollama": {"model": "ollama/qwen3"},
}


def spec_for(url, lane="direct", **fields):
    return Model(**{"name": "m", "api_base": url, **LANES[lane], **fields})


def question(text="What is 6 times 7?", sample="0", **params):
    return Request([{"role": "user", "content": text}], params, sample)


def questions(count, **params):
    return [question(f"question {number}", **params) for number in range(count)]


def in_turn(*answers):
    """A reply function that gives `answers` in order, and the last one from then on."""
    left = list(answers)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.002)


def drive(directory, scenario, **settings):
    """Run ``await scenario(gateway)``, and close the gateway."""

    async def main():
        gateway = Gateway(GatewaySettings(directory, **settings))
        try:
            return await scenario(gateway)
        finally:
            await gateway.close(60)

    return asyncio.run(main())


@dataclass
class Session:
    """Each request's reply or error, and the gateway's account of them."""

    outcomes: list
    usage: Usage
    stopped: str | None

    @property
    def replies(self):
        return [outcome for outcome in self.outcomes if isinstance(outcome, Reply)]

    @property
    def texts(self):
        return [getattr(outcome, "text", outcome) for outcome in self.outcomes]


def ask_all(directory, spec, requests, **settings):
    async def scenario(gateway):
        asks = (gateway.ask(spec, request) for request in requests)
        outcomes = await asyncio.gather(*asks, return_exceptions=True)
        for outcome in outcomes:
            assert isinstance(outcome, Reply | LLMMathError), outcome
        return Session(outcomes, gateway.usage().get(spec.name), gateway.stopped)

    return drive(directory, scenario, **settings)


def ask_one(directory, spec, request=None, **settings):
    return ask_all(directory, spec, [request or question()], **settings).outcomes[0]
