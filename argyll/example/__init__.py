"""A small shop that shows the engine at work: `argyll dev --example`."""
