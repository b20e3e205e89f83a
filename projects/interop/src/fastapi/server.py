"""Streams the posted tokens with each of the usual FastAPI response classes."""

import asyncio
import socket
from collections.abc import AsyncIterable

import fastapi.sse
import sse_starlette
import uvicorn
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

app = fastapi.FastAPI()


class Script(BaseModel):
    tokens: list[str]
    should_raise: bool = False


async def generate_tokens(script: Script):
    for token in script.tokens:
        yield token
        await asyncio.sleep(0.005)
    if script.should_raise:
        await asyncio.sleep(0.05)
        raise RuntimeError("should_raise is set.")


@app.post("/raw")
def stream_raw(script: Script):
    return StreamingResponse(generate_tokens(script))


@app.post("/hand-formatted")
def stream_hand_formatted(script: Script):
    frames = (f"data: {token}\n\n" async for token in generate_tokens(script))
    return StreamingResponse(frames, media_type="text/event-stream")


@app.post("/sse-starlette")
def stream_sse_starlette(script: Script):
    return sse_starlette.EventSourceResponse(generate_tokens(script), ping=0.01)


@app.post("/fastapi-sse", response_class=fastapi.sse.EventSourceResponse)
async def stream_fastapi_sse(script: Script) -> AsyncIterable[str]:
    async for token in generate_tokens(script):
        yield token
    yield fastapi.sse.ServerSentEvent(raw_data="[DONE]")


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run(sockets=[listener])
