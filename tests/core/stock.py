"""A Feed of what is left of each product, for stories."""

from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.steps import Attribute, Role
from tests.core.story import code

STOCK = Feed("stock", "Stock", "10", ("taken",), code("feed - taken"), key="sku")
LEFT = Attribute("left", Role.FEED, feed_id="stock", feed_key="sku")


def left(story, *skus):
    return [story.feed(STOCK, sku).value for sku in skus]
