"""Tables on web pages, or in the articles and attachments that a list page links to."""

from typing import TYPE_CHECKING, Literal

from cfingest.batch import Batch, Context
from cfingest.sources.web_settings import WebSettings

if TYPE_CHECKING:
    from cfingest.http.client import Client


class WebSource(WebSettings):
    kind: Literal["web"] = "web"

    def read(self, client: "Client", context: Context) -> Batch | None:
        from cfingest.sources.crawl import Crawl

        return Crawl(self, client, context).run()
