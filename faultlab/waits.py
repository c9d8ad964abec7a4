"""Every wait and deadline of a run, in seconds unless it says otherwise, with its reason.

The one that a user sets is `settle_seconds`: how long the app has to put its facts right.
Several here are multiples of it.
"""

# The app's answers

REQUEST = 30.0
"""For an answer to a step or an event. Generous, since a first request may compile its route."""
RECONCILE = 120
"""Also for a scheduled job."""
JOB = 600
JOB_PAUSE = 0.2
"""Before an interrupted job is run again, so that a lock that its last run held is gone."""
CUSTOMER_PAUSE = 0.1
"""Between a patient customer's tries, after their first three."""
LONGEST_RETRY_AFTER = 5
"""The customer waits out a 429 that asks for no more than this."""
MAIL_WAIT = 10
"""For a sign-in mail to come. A worker may send it, some time after the answer."""
MAIL_POLL = 0.01

# Pages in a browser

PAGE_PAUSES = 10
"""How much of a page's own timers is skipped, to see what it does next."""
PAUSES_BEFORE_A_CLICK = 1
PAUSES_AFTER_A_FAILURE = 60
"""The same while a request of its own has failed, since it may back off and try again."""
PAGE_POLL = 0.005
NAVIGATION = 2
"""For Chromium to begin a navigation that a page has announced, or to find an option in a list."""
UNREPORTED_REQUEST = 10
"""For Chromium to report the end of a request that the app has answered, or that never came. It drops some silently."""
LOOKS_FOR_A_BUTTON = 6
BETWEEN_LOOKS = 0.25
"""For a field or a button to appear on a page that is at rest, as after an animation."""
BETWEEN_CLICKS = 0.05
"""In a double click. A page has that long to disable its button."""

# Settling

BUILD_PATIENCE = 10
"""How many times `settle_seconds` the build waits for late facts. Nothing is known yet of the app's lag."""
STORY_PATIENCE = 3
"""The same for a story, whose steps may have a longer lag than a payment has."""
DEADLINE_IN_LAGS = 2.5
"""The deadline is at least this many times the app's lag, since a crash may make it wait out its lag twice."""
QUIET_IN_LAGS = 1.5
"""Right facts must stay right for this many times the lag, as work may be on its way."""
LEAST_QUIET = 0.02
"""Added to that, since a lag of a few milliseconds is measured only roughly."""
QUIET_WITH_NO_EVENT = 0.5
"""At most, after a step that brought no event. Little can be queued then."""
LONG_QUIET = 1.0
"""Added to that before a restart, which would cut short work that no fact shows."""
FIRST_QUIET = {"build": (0.05, 1.5), "story": (0.02, 0.2)}
"""How long each step is watched while the lag is learned: when all facts have `expect`, and when one has none."""
POLL = (0.004, 0.1)
"""The first and the longest pause between readings of the facts."""
FIRST_RETRY = 0.01
"""Stripe's pauses between retries double from this."""
RETRY_SHARE = 1 / 6
"""The longest pause between Stripe's retries, as a share of the deadline. The app's leases run on its own clock."""
CHARGE_GRACE = 0.3
"""An app that takes the card and then charges in the background gets this long, even after a fault."""
EARLY_HELP = 0.3
"""Before `reconcile` is run, or the clock moved, for an app that is known to need it."""
WORKER_LAG = 0.05
"""The least lag of an app with a worker, however quick that seemed."""
WORKER_START_IN_LAGS = (1.3, 3)
"""How many times its first lag a worker gets to start: before a trial, and before a deadline begins to run."""
PACE = (0.04, 0.4)
"""The least and the most between events, to see which bring work in the background. A longer pause would not pay."""
BEFORE_STANDING_ASIDE = 0.1
"""Before a trial with wrong facts leaves its copy to others, and gives up or waits for its deadline apart."""
WORTH_SKIPPING = 0.3
"""A longer watch for late work is skipped on the app's clock, which itself takes a fifth of a second."""
SPARE_POLL = 0.05
"""Between looks for a copy on which to confirm or trace a failure, or to restart the app."""
LINGER_POLL = 0.5
LINGER_IN_DEADLINES = 2
"""How long a confirmation watches a failure, in case the app only backs off. It is BUILD_PATIENCE for a
queue whose timers cannot be moved."""

# Faults

SDK_TIMEOUT = 2.0
"""After which a shimmed SDK gives up on one attempt."""
LONGEST_HOLD = 0.75 * SDK_TIMEOUT
"""A held reply must come before the SDK gives up on it."""
TRACED_HOLD = 0.4
"""The least time for which a race holds a request while tracing slows the app."""
HOLD = (0.04, 0.5)
"""The least and the most that a race waits for a request to reach its next write or call."""
WORKER_PICKUP = 0.6
"""For an idle worker to take a new job and look at the database. Some fork for each job."""
ANSWER_HOLD = 0.2
"""A thread that starts its work just before the answer is sent may overtake it by this much, on a busy machine."""
LASTING_FAULT = 0.5
"""An app's own retry loop must get through in the end, or nothing could be asked of it."""
SDK_BACK_OFF = 2.0
"""The longest that an SDK with no shim, such as Go's or Java's, waits in all between its retries."""
HUNG_LINK = SDK_TIMEOUT + 0.1
"""Long enough for the SDK to give up on one attempt."""
BAD_LINK = 0.3
"""How long a network fault lasts, unless the SDK must time out."""

# Story time

BETWEEN_STEPS = 2
"""So that `created` orders the events of different steps."""
BEFORE_PERIOD_END = 3 * 3600
"""When facts are read just before it. That leaves room for SHORT_WAIT."""
AFTER_THE_END = 35 * 86_400
"""When facts are read again after a subscription has ended. A monthly job has run by then."""
SHORT_WAIT = (2, 10, 35, 35, 35, 300, 600, 600, 3600, 3600)
"""The steps by which the clock is put forward for late work. Each gives a timer one tick. BullMQ looks for lost jobs
at up to three ticks of 30 s, RQ at two of ten minutes, and Celery after an hour."""
SHORT_WAIT_WITH_NO_QUEUE = (15, 900, 7200)
"""Each step takes a fifth of a second, and every failing trial takes them all."""
LEASES = (35, 35, 35, 600, 600, 3600)
"""The fewest of those that bring back a job which was never acknowledged."""
LONG_WAIT = (4 * 3600, 8 * 3600, 11 * 3600)
"""The steps after those. They pass a day, for a nightly job, and end before Stripe's next try at an invoice."""
OPEN_CHECKOUT = 20 * 3600
"""The most that is waited while the customer has yet to pay. Stripe gives up on them after 23 hours."""
ON_THE_HOUR = 2.5
"""Real time in which an hour strikes. Some Node schedulers run nothing for a time that they did not see."""
SESSION = 30
"""After this much time has been skipped, a customer's session may have ended."""
FURTHEST_AHEAD = 2 * 365 * 86_400
"""After which a copy is made fresh. Dates after January 2038 break some databases."""
GRACE_PERIOD = 7 * 86_400
"""How long an app may go on giving access after a period has ended."""
OLD_ENOUGH_TO_RECONCILE = 2 * 3600
"""How long an app may leave a new order to its webhook."""

# The app's processes

PREPARE = 1800
"""For `build` and for `setup`, which may install or compile everything."""
COMMAND = 60
"""For a command with no deadline of its own, such as a fact's."""
START = 90.0
"""For the app to be ready. A development server may compile first."""
FIRST_LISTEN = 1
"""Before looking for an app on another port, since looking is slow."""
WRONG_PORT = 10.0
"""An app that was never told its port, and has been on another for this long, is not worth the full wait."""
EXIT = 2.0
"""For a server that has closed its port to end."""
PROCESS_POLL = 0.01
"""Between looks at a process that is starting or ending. Short, since every restart pays it."""
READY_POLL = 0.05
"""The same once a look is a whole request, or the start has taken more than QUICK_START."""
QUICK_START = 5
KEEP_ALIVE = 1
"""For an idle connection. Servers drop theirs after 2 s and up, and a request that crossed that would be a fault."""

# The app's services and sandbox

QUERY = 10
"""For a `sql` fact."""
SQLITE_LOCK = 0.25
"""For the app to finish a write. After it a fact reads a copy of the file, and a race goes on without the lock."""
SOCKET_POLL = 0.005
"""Between looks for a socket to open or a session to end, which every reset may pay."""
PG_CONFIG = 10
SERVER_INIT = 120
"""For a throw-away server to make its first files."""
SERVER_START = 60
POSTGRES_CONNECT = 130
"""psycopg's own default, given outright so that the user's PGCONNECT_TIMEOUT does not apply."""
SERVER_DISCONNECT = 5
"""For a killed app's sessions to end. Their database cannot be cloned until then."""
SERVER_DUMP = 600
"""For saving or loading a cached database, of any size."""
TOXIPROXY = 5.0
"""For its API, which is on this machine."""
IMAGE_BUILD = 3600
"""It may pull images and install everything."""
CONTAINER = 60
"""For a container to connect, and for each call to the engine about it."""
CONTAINER_POLL = 0.1
"""Each look is a call to the engine."""
SNAPSHOT_AGE = 24 * 3600
"""After which a cached snapshot is made anew. What `setup` seeds may expire, as a login token does."""

# Starting and spreading the app

SLOW_SETUP = 5
"""A quicker `setup` is not worth the risk of a stale snapshot, and is not cached."""
SCHEDULER = 10
WITHOUT_WORKERS = 30
CLUSTER_POLL = 0.5
"""Between looks at whether the scheduler still has a worker."""
BATCHING = 0.01
"""Trials that are asked for within this go to the workers together."""
IDLE_WORKER = 120
"""After which a Dask worker closes its copy, since a run that was killed cannot say that it has ended."""

TWIN_TICK = 1.0
"""How often `faultlab twin` looks for timers that are due. Stripe's times are whole seconds."""
FORWARDING = 30.0
"""For the answer to an event that `faultlab twin` sends. Stripe's CLI waits as long."""
FORWARDING_RETRIES = (1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0)
"""Between its tries. The first come soon, since a development server is usually only restarting."""

LONGEST_SILENCE = 10
"""The longest that a command says nothing while it works. Any longer looks like a hang."""
INIT_REQUEST = 12.0
"""For an answer, while `init` looks round the app."""
INIT_TRYING = 300.0
"""For all of `init`'s attempts together, apart from `build` and `setup`. Most apps need under a minute."""
INIT_LEARNING = 120.0
"""The least that is left for finding facts, once the build has passed."""
INIT_SILENT_SETUP = 90.0
"""For a `setup` that `init` chose to print something. It may be a server, or a seed that leaves its connection open."""
INIT_POLL = 0.2
INIT_MAIL = 1.0
"""For a mail that an app sends just after it has answered a sign-up."""
