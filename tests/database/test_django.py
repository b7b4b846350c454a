"""Django's settings are made once in a process, so its project runs in one of its own."""

import json
import subprocess
import sys


def test_once_and_the_outbox_work_on_a_django_database(url, api):
    kind = url.get_backend_name()
    database = {"ENGINE": f"django.db.backends.{kind.replace('sqlite', 'sqlite3')}", "NAME": url.database}
    if kind == "postgresql":
        database |= {"USER": url.username, "PASSWORD": url.password, "HOST": url.host, "PORT": url.port}
    command = [sys.executable, "-m", "tests.database.django_shop", json.dumps(database), api.url]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout.splitlines()[-1]) == {
        "without tables": 500,
        "repeats": [200] * 4,
        "commit": 500,
        "undone": [200, 200, 422],
        "slow": [422, None, 422],
        "drained": 4,
        "flows": ["completed", "failed", "completed"],
        "on a runner": ["completed", "completed", "failed"],
        "pruned": ["Receipts pruned: 0", "Receipts pruned: 5"],
        "after pruning": [500, 422],
        "held": ["A", "D", "E", "F", "G"],
    }
