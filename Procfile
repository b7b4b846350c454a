release: python -m argyll migrate
web: gunicorn --config python:web.gunicorn_config 'web:create_app()'
worker: celery --quiet --app workers worker --without-gossip --without-mingle --without-heartbeat
beat: celery --quiet --app workers beat
