from django.apps import AppConfig


class ArgyllConfig(AppConfig):  # type: ignore[misc]
    name = "argyll.sdk.django"
    label = "argyll"
