"""Services, workers, instances and scheduled jobs."""

import os
import subprocess
import sys

import pytest

from faultlab.manifest import fill_command
from faultlab.scaffold.periods import period, written

FLASK = """
    --- app.py
    import os
    from sqlalchemy import create_engine
    app = Flask(__name__)
    engine = create_engine(os.environ["DATABASE_URL"])
    @app.get("/cron/expire")
    def expire(): ...
    --- requirements.txt
    PyMySQL
"""
EXPRESS = """
    --- server.js
    const app = require("express")(), { Pool } = require("pg");
    new Pool({ connectionString: process.env.DATABASE_URL });
    app.listen(process.env.PORT);
"""
TASKS = """
    --- tasks.py
    import os
    from datetime import timedelta
    from celery import Celery
    from celery.schedules import crontab
    queue = Celery("shop", broker=os.getenv("BROKER", "redis://localhost:6379/0"))
    queue.conf.task_routes = {"tasks.mail": {"queue": "mail"}}
    queue.conf.beat_schedule = {
        "a": {"task": "end.trials", "schedule": crontab(minute=0, hour="*/6"), "args": (3, "it's {late} $HOME")},
        "b": {"task": "tasks.mail", "schedule": timedelta(minutes=5)},
    }
    @queue.task(name="end.trials")
    def end(days, why):
        print(days, why)
"""


def test_a_procfile_gives_setup_and_workers_and_its_beat_becomes_jobs_that_run(init, tmp_path):
    draft = init(f"""{FLASK}{TASKS}
    --- Procfile
    release: python make_tables.py
    web: gunicorn app:app -w 4
    worker: TOKEN=hunter2 celery -A tasks worker -B -c ${{JOBS:-3}}
    mailer: python mailer.py --api-key hunter2
    beat: celery -A tasks beat
    flower: celery -A tasks flower
    """)
    assert (draft.app.database, draft.app.services, draft.app.instances) == ("mysql", ("redis",), 2)
    assert draft.env["BROKER"] == "{redis_url}"
    assert draft.env["DATABASE_URL"].startswith("mysql+pymysql://{database_user}:")
    assert draft.app.setup.endswith(" make_tables.py")
    assert draft.app.worker[0] == "celery -A tasks worker -c ${JOBS:-3} --without-mingle"
    assert [it.partition(" ")[2] for it in draft.app.worker[1:]] == ["mailer.py --api-key CHANGE-ME"]
    assert "hunter2" not in draft.text + draft.said
    assert {name: every for name, (_, every) in draft.cron.items()} == {"trials": 6 * 3600, "mail": 300}
    env = {"PATH": f"{os.path.dirname(sys.executable)}:{os.defpath}"}
    said = subprocess.check_output(fill_command(draft.cron["trials"][0], {}), shell=True, cwd=tmp_path, env=env)
    assert said == b"3 it's {late} $HOME\n"


@pytest.mark.parametrize(
    ("layout", "worker"),
    [
        (FLASK + TASKS, " -m celery -A tasks:queue worker -Q celery,mail --concurrency 2 --without-mingle"),
        (FLASK + "    --- q.py\n    from rq import Queue\n    Queue('pay')", "--with-scheduler --url {redis_url} pay"),
        (EXPRESS + "    --- jobs/run.js\n    new (require('bullmq')).Worker('a'); new Worker('b')", "node jobs/run.js"),
    ],
    ids=["celery", "rq", "bullmq"],
)
def test_a_queue_library_implies_its_worker(init, layout, worker):
    app = init(layout).app
    assert (len(app.worker), app.services, app.instances) == (1, ("redis",), 1)
    assert app.worker[0].endswith(worker)


def test_a_worker_inside_the_web_process_needs_no_command(init):
    inside = "    require('./jobs');\n    --- jobs.js\n    const { Worker } = require('bullmq'); new Worker('a')"
    assert init(EXPRESS + inside).app.worker == ()


def test_a_compose_file(init):
    draft = init(f"""{EXPRESS}
    const cache = connect({{ host: process.env.REDIS_HOST, port: process.env.REDIS_PORT }}, process.env.MONGO_URL);
    --- bin/consume.js
    1
    --- docker-compose.yml
    x-app: &app {{ build: . }}
    services:
      web: {{ <<: *app, deploy: {{ replicas: 3 }} }}
      worker: {{ <<: *app, command: [sh, -c, "./wait-for db:5432 -- node /srv/bin/consume.js redis://cache:6379"] }}
      assets: {{ <<: *app, command: npm run watch }}
      cache: {{ image: "valkey/valkey:8", command: valkey-server }}
      empty:
    """)
    assert (draft.app.database, draft.app.services, draft.app.instances) == ("postgres", ("mongodb", "redis"), 2)
    assert draft.app.worker == ("node bin/consume.js {redis_url}",)
    assert draft.env == {
        "DATABASE_URL": "{database_url}",
        "MONGO_URL": "{mongodb_url}",
        "REDIS_HOST": "{redis_host}",
        "REDIS_PORT": "{redis_port}",
    }


@pytest.mark.parametrize(
    ("layout", "instances"),
    [
        (FLASK + '    --- Dockerfile\n    CMD ["uvicorn", "app:app", "--workers", "4"]', 2),
        (FLASK + "    --- gunicorn.conf.py\n    workers = cores * 2", 2),
        (FLASK + "    --- Procfile\n    web: gunicorn --workers=1 app:app", 1),
        (FLASK + "    --- compose.yaml\n    services: {worker: {deploy: {replicas: 4}}}", 1),
        (EXPRESS + "    --- ecosystem.config.js\n    module.exports = { instances: 'max' }", 2),
        (EXPRESS + "    --- vercel.json\n    {}", 2),
        (EXPRESS.replace("process.env.PORT", "3000") + "    --- vercel.json\n    {}", 1),
        ("\n--- a.js\nrequire('express')().listen(process.env.PORT)\n--- vercel.json\n{}", 1),
    ],
    ids=["uvicorn", "gunicorn", "one", "only workers", "pm2", "serverless", "fixed port", "no database"],
)
def test_instances(init, layout, instances):
    assert init(layout).app.instances == instances


def test_jobs_from_vercel_a_crontab_and_kubernetes(init):
    draft = init(
        f"""{FLASK}
    --- secret.py
    os.environ["CRON_SECRET"]
    --- vercel.json
    {{"crons": [{{"path": "/api/cron/remind?all=1", "schedule": "0 5 * * 1"}}]}}
    --- scripts/sweep.py
    1
    --- deploy/crontab
    MAILTO=me
    # 0 0 * * * old
    */10 * * * * root cd /app && /usr/bin/node /app/scripts/sweep.py >> /var/log/sweep.log 2>&1
    @daily curl -H "Authorization: Bearer hunter2" https://shop.example/cron/expire
    0 4 * * * curl https://ping.example/abc
    0 2 * * * pg_dump shop
    """
        + """
    --- k8s/cron.yaml
    kind: CronJob
    metadata: {name: dunning}
    spec:
      schedule: "30 */2 * * *"
      jobTemplate: {spec: {template: {spec: {containers: [{command: [flask], args: [dun, --days, 3]}]}}}}
    --- k8s/template.yaml
    kind: {{ .Values.kind }
    """
    )
    assert draft.cron == {
        "remind": (
            """curl -fsS -H "Authorization: Bearer $CRON_SECRET" {app_url}'/api/cron/remind?all=1'""",
            7 * 86400,
        ),
        "dunning": ("flask dun --days 3", 7200),
        "sweep": ("node scripts/sweep.py", 600),
        "expire": ('curl -H "Authorization: Bearer CHANGE-ME" {app_url}/cron/expire', 86400),
    }
    assert draft.env["CRON_SECRET"]


def test_a_scheduler_whose_jobs_are_not_found_is_pointed_out(init):
    draft = init(FLASK + "    --- Procfile\n    beat: celery -A tasks beat -S django")
    assert draft.app.worker == ()
    assert "Procfile runs a scheduler, but its jobs were not found" in draft.said


@pytest.mark.parametrize(
    "text", ["[1, {a: 2}]", "services: [a]\ncrons: 3\nkind: x\nspec: 1", '{"crons": [{}, 1]}', "\0"]
)
def test_files_of_an_unexpected_shape_are_passed_over(init, tmp_path, text):
    for name in ("compose.yml", "render.yaml", "vercel.json", "fly.toml", "job.yaml", "crontab"):
        (tmp_path / name).write_text(text)
    draft = init(FLASK)
    assert (draft.app.worker, draft.cron) == ((), {})


def test_periods():
    expected = {
        "* * * * *": "1m",
        "0,30 9-17 * * *": "30m",
        "0 3 * * *": "1d",
        "0 3 * * mon-fri": "1d",
        "0 0 1 * *": "30d",
        "0 0 3 * * ?": "1d",
        "0 3 * * * Europe/Paris": "1d",
        "@hourly": "1h",
        "every 12 minutes": "12m",
        "at 5am every day": "1d",
        "->everyFifteenMinutes()": "15m",
        "->twiceDaily(1, 13)": "12h",
        "2.weeks, at: '4:30 am'": "14d",
        ":sunday": "7d",
        "45m": "45m",
    }
    assert {schedule: written(period(schedule)) for schedule in expected} == expected
    assert period("whenever") is None
