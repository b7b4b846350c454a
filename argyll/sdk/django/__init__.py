"""A Django app with the tables of `once=` and the outbox. Add `argyll.sdk.django` to INSTALLED_APPS."""
