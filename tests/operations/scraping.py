"""Reading Prometheus text as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families


def samples(text):
    """Each value by its name, then its label values in the order of their names: "argyll_held_work slot"."""
    return {
        " ".join([sample.name, *(value for _, value in sorted(sample.labels.items()))]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scrape(api):
    response = api.get("/metrics")
    assert response.ok, response.text
    return samples(response.text)
