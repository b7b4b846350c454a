"""The apps that test_servers.py runs. It is also their Django project's settings and URLs."""

import asyncio
import functools
import os
import threading
from typing import TypedDict

from opentelemetry import trace

from argyll.sdk import Call, Fail, Service, step

SECRET_KEY = "only for tests"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = __name__
MIDDLEWARE = ["django.middleware.common.CommonMiddleware", "django.middleware.csrf.CsrfViewMiddleware"]


class Place(TypedDict):
    on_main_thread: bool
    in_loop: bool
    trace_id: str


@step(id="echo+1", output="echoed")
async def echo(text: str) -> str:
    if not text:
        raise Fail("nothing to say")
    return text


@echo.compensator
def unsay(call: Call) -> None:
    raise OSError(f"attempt {call.attempt}")


@step(id="echo+1", output="shouted")
def shout(text: str) -> str:
    return text.upper()


@step
def plain() -> Place:
    return {
        "on_main_thread": threading.current_thread() is threading.main_thread(),
        "in_loop": asyncio._get_running_loop() is not None,
        "trace_id": trace.format_trace_id(trace.get_current_span().get_span_context().trace_id),
    }


@step
async def coroutine() -> Place:
    await asyncio.sleep(0)
    return plain()


decorated = step(functools.wraps(coroutine)(lambda: coroutine()), id="decorated")
meeting = threading.Barrier(10, timeout=20)


@step(output="place")
def meet() -> int:
    return meeting.wait()


@step
def exhausted() -> None:
    next(iter([]))


@step(output="parcel", mode="async")
async def later(call: Call) -> str | None:
    return "P-1"


FIRST = Service(echo, plain, coroutine, decorated, meet, exhausted, secret="ARGYLL_SECRET_SHOP")
SECOND = Service(shout, prefix="/argyll/v2", public=True)
UNGUARDED = Service(later, prefix="/open", public=True)


def __getattr__(name):
    if name != "urlpatterns":
        raise AttributeError(name)
    return [*FIRST.urls, *SECOND.urls, *UNGUARDED.urls]


def mounted_in(app):
    for service in (FIRST, SECOND, UNGUARDED):
        service.mount(app)
    return app


def plain_asgi():
    return FIRST.asgi


def plain_wsgi():
    return FIRST.wsgi


def in_fastapi():
    from fastapi import FastAPI

    return mounted_in(FastAPI())


def in_starlette():
    from starlette.applications import Starlette

    return mounted_in(Starlette())


def mounted_asgi():
    from starlette.routing import Mount, Router

    return Router([Mount("/argyll/v2", SECOND.asgi), Mount("/argyll", FIRST.asgi)])


def mounted_wsgi():
    from werkzeug.middleware.dispatcher import DispatcherMiddleware

    return DispatcherMiddleware(FIRST.wsgi, {"/argyll/v2": SECOND.wsgi})


def django_asgi():
    from django.core.asgi import get_asgi_application

    os.environ["DJANGO_SETTINGS_MODULE"] = __name__
    return get_asgi_application()
