import pytest

from argyll.model.definitions.steps import Backoff
from argyll.model.operations.access import AccessRole, Caller
from argyll.model.operations.policy import Policy
from argyll.settings import SettingError, load

NEEDED = {"DATABASE_URL": "postgresql://me:hush@db.test/argyll", "REDIS_URL": "redis://:hush@broker.test"}


def load_with(**environ):
    return load(NEEDED | environ)


def test_the_defaults_are_closed_and_sign_callbacks():
    settings = load_with()
    assert (settings.port, settings.auth_off, settings.tokens, settings.policy.flow_retention) == (
        8080,
        False,
        {},
        None,
    )
    assert settings.policy == Policy(takes_callbacks=False, sign_callbacks=True)


def test_an_empty_variable_counts_as_unset():
    assert load_with(PORT="", LOG_LEVEL=" ", ARGYLL_API_TOKENS="", WEBHOOK_BASE_URL="") == load_with()


def test_values_are_taken_as_people_type_them():
    settings = load_with(
        PORT=" 9000\r\n",
        LOG_LEVEL="DEBUG",
        RETRY_BACKOFF_TYPE="Linear",
        ARGYLL_API_TOKENS="Admin: a:b= , ops = reader:c,",
        ARGYLL_CORS_ORIGINS="https://App.test/, http://localhost:3000",
    )
    assert (settings.log_level, settings.policy.backoff_type) == ("debug", Backoff.LINEAR)
    assert settings.tokens == {
        "a:b=": Caller.root("admin-2765f3", AccessRole.ADMIN),
        "c": Caller.root("ops", AccessRole.READER),
    }
    assert settings.cors_origins == ("https://app.test", "http://localhost:3000")
    assert settings.policy.webhook_base_url == "http://localhost:9000"


def test_keys_are_taken_in_either_alphabet_and_with_or_without_padding():
    keys = load_with(ARGYLL_ENCRYPTION_KEYS=f" {'/' * 42}8=, {'_' * 42}8,\r\n").encryption_keys
    assert keys == (b"\xff" * 32,) * 2


def test_the_webhook_base_loses_its_last_slash():
    assert load_with(WEBHOOK_BASE_URL="https://a.test/b/").policy.webhook_base_url == "https://a.test/b"


def test_tokens_win_over_turning_access_control_off():
    assert load_with(ARGYLL_AUTH="off").auth_off
    settings = load_with(ARGYLL_AUTH="off", ARGYLL_API_TOKENS="admin:a")
    assert (settings.auth_off, settings.policy.sign_callbacks) == (False, True)


SIGN_ON = {"ARGYLL_OIDC_ISSUER": "https://id.test/a/", "ARGYLL_OIDC_AUDIENCE": "argyll"}


def test_an_issuer_turns_access_control_on():
    settings = load_with(ARGYLL_AUTH="off", **SIGN_ON)
    assert (settings.auth_off, settings.policy.sign_callbacks) == (False, True)
    assert settings.sign_on.issuer == "https://id.test/a"


@pytest.mark.parametrize(
    ("name", "value"),
    [("ARGYLL_OIDC_ISSUER", ""), ("ARGYLL_OIDC_ISSUER", "http://id.test"), ("ARGYLL_OIDC_AUDIENCE", "")],
)
def test_single_sign_on_needs_an_audience_and_an_issuer_on_https(name, value):
    with pytest.raises(SettingError, match=name):
        load_with(**SIGN_ON | {name: value})


def test_the_default_backoff_cap_rises_to_a_larger_first_backoff():
    assert load_with(RETRY_INITIAL_BACKOFF="90000").policy.max_backoff == 90_000


def test_postgres_may_have_several_hosts_or_a_socket():
    for url in ("postgres://a.test:1,b.test:2/argyll", "postgresql:///argyll?host=/run/postgresql"):
        assert load_with(DATABASE_URL=url).database_url == url


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ARGYLL_ENCRYPTION_KEYS", "hush"),
        ("ARGYLL_ENCRYPTION_KEYS", f"{'A' * 43}=,hush-é"),
        ("DATABASE_URL", ""),
        ("DATABASE_URL", "mysql://me:hush@db.test"),
        ("REDIS_URL", "redis://:hush@broker.test:port"),
        ("REDIS_URL", "redis://broker.test/hush"),
        ("REDIS_URL", "redis://broker.test?hush=1"),
        ("REDIS_URL", "redis://broker.test?ssl_cert_reqs=none"),
        ("REDIS_URL", "rediss://broker.test?ssl_cert_reqs=hush"),
        ("REDIS_URL", "rediss://broker.test?ssl_check_hostname=hush"),
        ("PORT", "0"),
        ("PORT", "65536"),
        ("STEP_TIMEOUT", "30s"),
        ("RETRY_MAX_RETRIES", "-2"),
        ("RETRY_MAX_BACKOFF", "999"),
        ("RETRY_BACKOFF_TYPE", "random"),
        ("MAX_JSON_DEPTH", "251"),
        ("LOG_LEVEL", "loud"),
        ("ARGYLL_AUTH", "no"),
        ("ARGYLL_API_TOKENS", "hush"),
        ("ARGYLL_API_TOKENS", "root:hush"),
        ("ARGYLL_API_TOKENS", "admin:hush hush"),
        ("ARGYLL_API_TOKENS", "admin:hush,reader:hush"),
        ("ARGYLL_CORS_ORIGINS", "*"),
        ("ARGYLL_CORS_ORIGINS", "https://app.test/page"),
        ("WEBHOOK_BASE_URL", "engine.test"),
        ("WEBHOOK_BASE_URL", "http://"),
        ("WEBHOOK_BASE_URL", "http://engine.test/a\nb"),
        ("WEBHOOK_BASE_URL", "http://a,b:x"),
        ("WEBHOOK_BASE_URL", "http://engine.test?a=hush"),
    ],
)
def test_a_bad_setting_stops_the_process_naming_the_variable_and_no_secret(name, value):
    with pytest.raises(SettingError, match=f"^argyll: {name} ") as stop:
        load_with(**{name: value})
    assert "hush" not in str(stop.value)


def test_printing_the_settings_shows_no_secret():
    assert "hush" not in repr(load_with(ARGYLL_API_TOKENS="admin:hush"))
