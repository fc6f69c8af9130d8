"""A constructed FRED: the keyless CSV, and the API with its pages and vintage windows."""

import json

from tests.loopback import Reply


def serve_csv(site, histories):
    def answer(request):
        code = request.query["id"]
        if code not in histories:
            return Reply("<html><body>Page not found</body></html>", 404)
        return f"observation_date,{code}\n" + "".join(
            f"{day},{value}\n" for day, value in histories[code].items()
        )

    site.routes["/graph/fredgraph.csv"] = answer


def refusal(message):
    return Reply(json.dumps({"error_code": 400, "error_message": f"Bad Request.  {message}"}), 400)


class FredApi:
    """One series, X. `spans` are (date, value, first day valid, last day valid)."""

    def __init__(self, site, key, spans, *, page=100_000, max_vintages=2000):
        self.key, self.spans, self.page, self.max_vintages = key, spans, page, max_vintages
        self.last_updated = "2026-09-01 07:54:01-05"
        for path, answer in {"": self.about, "/observations": self.rows, "/vintagedates": self.dates}.items():
            site.routes[f"/fred/series{path}"] = lambda request, answer=answer: self.guard(
                answer, request.query
            )

    def guard(self, answer, query):
        if query.get("api_key") != self.key:
            return refusal("The value for variable api_key is not registered.")
        return answer(query) if query["series_id"] == "X" else refusal("The series does not exist.")

    def about(self, query):
        about = {
            "title": "Cement",
            "units": "Index",
            "frequency_short": "M",
            "last_updated": self.last_updated,
        }
        return json.dumps({"seriess": [about]})

    def paged(self, query, field, items):
        offset = int(query.get("offset", 0))
        page = items[offset : offset + self.page]
        return json.dumps({"count": len(items), "offset": offset, "limit": self.page, field: page})

    @property
    def vintages(self):
        return sorted({span[2] for span in self.spans})

    def dates(self, query):
        return self.paged(query, "vintage_dates", self.vintages)

    def rows(self, query):
        start, end = query.get("realtime_start", "2026-09-15"), query.get("realtime_end", "2026-09-15")
        if sum(start <= day <= end for day in self.vintages) > self.max_vintages:
            return refusal("This exceeds the maximum number of vintage dates allowed.")
        rows = [
            {"date": day, "value": value, "realtime_start": max(first, start), "realtime_end": min(last, end)}
            for day, value, first, last in self.spans
            if first <= end and last >= start
        ]
        return self.paged(query, "observations", rows)
