"""A constructed BLS API, with its limits and its failures inside HTTP 200."""

import json


def rows(history):
    return [
        {"year": month[:4], "period": f"M{month[5:]}", "value": str(value), "footnotes": [{}]}
        for month, value in reversed(history.items())
    ]


class Bls:
    def __init__(self, site, data, *, key=None, quota=25, years=None):
        self.data, self.key, self.quota, self.years = data, key, quota, years
        self.queries = []
        self.notes = lambda query: []
        for version in ("v1", "v2"):
            site.routes[f"/publicAPI/{version}/timeseries/data/"] = self.answer

    def answer(self, request):
        query = json.loads(request.body)
        self.queries.append(query)
        key = query.get("registrationkey")
        if key and key != self.key:
            return self.refuse(f"The key:{key} provided by the User is invalid.")
        self.quota -= 1
        if self.quota < 0:
            return self.refuse(
                f"The daily threshold for the user with registration key {key or ''} has been reached."
            )
        most_series, most_years = (50, 20) if key else (25, 10)
        most_years = self.years or most_years
        codes, start, end = query["seriesid"], int(query["startyear"]), int(query["endyear"])
        messages, series = self.notes(query), []
        if end - start >= most_years:
            end = start + most_years - 1
            messages.append(f"Year range has been reduced to the system-allowed limit of {most_years} years.")
        if len(codes) > most_series:
            messages.append(
                "Requested Series list has been reduced to the system-allowed limit of 25 series."
            )
        for code in codes[:most_series]:
            found = [row for row in self.data.get(code, ()) if start <= int(row["year"]) <= end]
            series.append({"seriesID": code, "data": found})
            if code not in self.data:
                messages.append(f"Series does not exist for Series {code}")
            elif not found:
                messages.append(f"No Data Available for Series {code} Year: {end}")
        return json.dumps({"status": "REQUEST_SUCCEEDED", "message": messages, "Results": {"series": series}})

    def refuse(self, message):
        return json.dumps({"status": "REQUEST_NOT_PROCESSED", "message": [message], "Results": {}})
