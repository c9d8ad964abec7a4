"""What one trial costs, beside the least that it could and beside the usual way."""

import asyncio
import json
import time
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from statistics import median
from unittest import mock

import aiohttp

from faultlab import manifest
from faultlab.benchmark.grading import exported
from faultlab.engine import Session
from faultlab.engine.outcome import STORY
from faultlab.engine.plan import Plan
from faultlab.engine.planning.sweep import Sweep
from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.twin import outside
from faultlab.twin.payable import return_path
from webhook_replayer.delivery import encode
from webhook_replayer.signing import sign

REPEATED = "checkout.session.completed"
ROUNDS = 60
SAMPLE = 25


@asynccontextmanager
async def built(*, with_tls=False):
    async with AsyncExitStack() as cleanup:
        app = manifest.load(cleanup.enter_context(exported("credit-packs")))
        session = await Session(app).open(cleanup)
        if with_tls:
            shell, usual = session.copy.app.shell, session.copy.app.shell.environment
            assert session.copy.app.sandbox.resolves_names, (
                "Stripe's host may be named only where it leads to the twin."
            )
            # The shim then leaves the SDK's address as it is, and all else is the same.
            shell.environment = lambda *it: usual(*it) | {"FAULTLAB_SHIM_STRIPE_URL": "https://api.stripe.com"}
        assert await session.build()
        assert with_tls == ("api.stripe.com" in session.copy.app.sandbox.authority.names)
        await session.pool.review()
        yield session, session.pool, session.copy


async def timed_trial(pool, plan):
    """With the second reading of its facts, but not the one wait that a whole phase shares."""
    began = time.perf_counter()
    outcome = await pool.run(plan)
    await pool.copies[0].review(0)
    assert outcome.verdict.status == "pass", outcome.verdict
    return time.perf_counter() - began


async def bare_replay(copy, session):
    """The time in HTTP exchanges alone: Stripe's side is played, and the bodies are made, off the clock."""
    spent = 0

    async def exchange(method, path, **content):
        nonlocal spent
        began = time.perf_counter()
        async with session.request(
            method, copy.app.values["app_url"] + path, allow_redirects=False, **content
        ) as reply:
            body = await reply.read()
        spent += time.perf_counter() - began
        assert reply.status < 400, body
        return body

    user = json.loads(await exchange("POST", "/users", json={"email": f"{uuid.uuid4()}@example.com"}))["id"]
    await exchange("GET", f"/users/{user}")
    await exchange("POST", f"/users/{user}/checkout", json={"reference": str(uuid.uuid4())})
    await exchange("GET", f"/users/{user}")
    checkout, first = next(it for it in reversed(copy.twin.created) if it.startswith("cs_")), len(copy.twin.events)
    outside.pay_checkout(copy.twin, checkout, "pm_card_visa", "payer@example.com")
    for event in copy.twin.events[first:]:
        body = encode(copy.twin.payload(event, copy.payload_version))
        signed = {"Stripe-Signature": sign(body, copy.app.values["webhook_secret"])}
        for _ in range(2 if event.type == REPEATED else 1):
            await exchange("POST", "/stripe/webhook", data=body, headers=signed)
    await exchange("GET", return_path(copy.twin.get(checkout)))
    for _ in range(2):
        assert json.loads(await exchange("GET", f"/users/{user}"))["credits"] == 100
    copy.sync()
    return spent


async def exchanges_in(work):
    request = aiohttp.ClientSession._request
    with mock.patch.object(aiohttp.ClientSession, "_request", autospec=True, side_effect=request) as spy:
        await work
    return spy.call_count


def against_the_floor():
    async def measure():
        async with (
            built() as (opened, pool, copy),
            aiohttp.ClientSession(connector=copy.app.sandbox.connector()) as session,
        ):
            plan = Plan(opened.selection.plain[0].steps, (Duplicate("pay", REPEATED, 1),))
            count = await exchanges_in(timed_trial(pool, plan))
            assert count == await exchanges_in(bare_replay(copy, session))
            pairs = [(await timed_trial(pool, plan), await bare_replay(copy, session)) for _ in range(ROUNDS)]
        trial, bare = map(median, zip(*pairs, strict=True))
        return f"a trial takes {trial * 1000:.1f} ms, its {count} exchanges {bare * 1000:.1f} ms: {trial / bare:.2f}x"

    return asyncio.run(measure())


def through_tls():
    async def measure():
        async with built() as (opened, shimmed, _), built(with_tls=True) as (_, dialling, _):
            plan = Plan(opened.selection.plain[0].steps, (Duplicate("pay", REPEATED, 1),))
            pairs = [(await timed_trial(dialling, plan), await timed_trial(shimmed, plan)) for _ in range(ROUNDS)]
        tls, shim = map(median, zip(*pairs, strict=True))
        return f"a trial takes {tls * 1000:.1f} ms by TLS, {shim * 1000:.1f} ms by the shim: {tls / shim:.2f}x"

    return asyncio.run(measure())


def against_restarting():
    async def measure():
        async with built() as (opened, pool, copy):
            selection = opened.selection
            stories = [await pool.run(Plan(story.steps), STORY) for story in selection.stories]
            await pool.review()
            entries = Sweep(opened.abilities, False).entries(selection.faults, [s for s in stories if s.applies])
            plans = [entry.plan for entry in entries if not entry.plan.restarts]
            sample = plans[:: len(plans) // SAMPLE]
            warm = [await timed_trial(pool, plan) for plan in sample]
            cold = []
            for plan in sample:
                began, copy.app.shell.may_fork = time.perf_counter(), False
                await copy.reset(pool.origin)
                await timed_trial(pool, plan)
                cold.append(time.perf_counter() - began)
        return (
            f"on {len(sample)} of the sweep's plans, the median trial takes {median(warm) * 1000:.0f} ms, and "
            f"{median(cold) * 1000:.0f} ms with a restart: {median(cold) / median(warm):.1f}x "
            f"({sum(cold) / sum(warm):.1f}x in all)"
        )

    return asyncio.run(measure())
