"""Error trackers, analytics and update checks. Nothing about a payment depends on them, so they get a silent answer."""

import re

from faultlab.app.services.outside.wire import Reply, Request, json_reply

OK = json_reply(200, {})

# Each with its subdomains.
_DOMAINS = """
    sentry.io bugsnag.com rollbar.com honeybadger.io airbrake.io raygun.io raygun.com glitchtip.com
    appsignal-endpoint.net flareapp.io highlight.io highlight.run
    posthog.com segment.io segment.com segmentapis.com mixpanel.com amplitude.com heapanalytics.com plausible.io
    google-analytics.com analytics.google.com googletagmanager.com umami.is openpanel.dev logsnag.com
    dataplane.rudderstack.com vercel-insights.com vercel-analytics.com
    datadoghq.com datadoghq.eu ddog-gov.com newrelic.com nr-data.net honeycomb.io axiom.co logtail.com
    betterstackdata.com logz.io loggly.com logdna.com papertrailapp.com grafana.net scoutapm.com skylight.io
    applicationinsights.azure.com dc.services.visualstudio.com logfire-us.pydantic.dev logfire-eu.pydantic.dev
    logfire-api.pydantic.dev hc-ping.com cronitor.link nosnch.in events.launchdarkly.com
    telemetry.nextjs.org telemetry.nuxt.com telemetry.astro.build telemetry.vercel.com telemetry.redwoodjs.com
    analytics.gatsbyjs.com telemetry.payloadcms.com analytics.strapi.io telemetry.medusa-commerce.com
    telemetry.better-auth.com clerk-telemetry.com checkpoint.prisma.io sparrow.cloudflare.com scarf.sh
    telemetry.go.dev m.stripe.com q.stripe.com r.stripe.com
"""
_HOSTS = re.compile(rf"(?:^|\.)(?:{'|'.join(map(re.escape, _DOMAINS.split()))})$")
# Only these requests: an install that cannot work must be reported.
_UPDATE_CHECKS = re.compile(
    r"GET (registry\.(npmjs\.org|yarnpkg\.com)/(npm|pnpm|yarn|.+/latest|-/package/.+/dist-tags)"
    r"|pypi\.org/(simple/pip|pypi/[^/]+/json)|api\.github\.com/repos/[^/]+/[^/]+/releases/latest)"
)


def silent_reply(request: Request) -> Reply | None:
    target = request.target
    if _UPDATE_CHECKS.fullmatch(str(target)):
        return json_reply(404, {})
    if not _HOSTS.search(target.host):
        return None
    # These SDKs raise or retry unless the reply has their service's shape.
    if target.host.endswith("mixpanel.com"):
        is_verbose = "verbose=1" in request.query or b"verbose=1" in request.body
        return json_reply(200, {"status": 1, "error": None} if is_verbose else 1)
    if target.host.endswith("posthog.com"):
        flags: object = [] if {"local_evaluation", "definitions"} & {*target.segments} else {}
        return json_reply(200, {"status": 1, "flags": flags, "featureFlags": {}, "featureFlagPayloads": {}})
    return json_reply(200, {"code": 200}) if target.host.endswith("amplitude.com") else OK
