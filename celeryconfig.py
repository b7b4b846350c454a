"""The broker, the pool and the beat schedule. A message is only a hint: Postgres knows all that is owed."""

from argyll.settings import load

_settings = load()

broker_url = _settings.redis_url
broker_transport_options = {
    "ack_emulation": False,  # the sweep redelivers, so the broker need not
    "priority_steps": [0, 1],  # the second is for a namespace that floods the workers
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "socket_keepalive": True,
    "health_check_interval": 10,
}
broker_connection_retry_on_startup = True
broker_connection_max_retries = None
broker_channel_error_retry = True  # a Redis that is full or demoted answers with errors

task_default_queue = "argyll"
task_ignore_result = True
task_publish_retry = False
control_exchange = "argyll"

worker_pool = "solo"  # the task only hands its hints to the worker's event loop, and never waits
worker_prefetch_multiplier = 0  # no limit: the worker orders its backlog fairly, which the broker can't
worker_cancel_long_running_tasks_on_connection_loss = True  # silences a warning; none is acknowledged late
worker_enable_prefetch_count_reduction = False
worker_disable_rate_limits = True
worker_redirect_stdouts = False

beat_scheduler = "workers.beat:Ticker"
beat_schedule = {"sweep and poll": {"task": "tick", "schedule": 1}}
