import json
import logging
import socket
from datetime import datetime
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller

from flows.alerts.delivery import DETAILED, _client, _send, send_test, write_digest
from flows.project.errors import UsageError
from flows.project.folder import load_project
from flows.project.settings import Destination
from tests.loopback import Reply
from tests.projects import FILE_SOURCE, walks

DAY = "2025-01-20"
MISSING_SOURCE = FILE_SOURCE + '[[source]]\nname = "yard"\nkind = "file"\npath = "yard.csv"\n'
MARKUP = "<b>钢筋</b> & <!channel> [x](y)"


@pytest.fixture(autouse=True)
def snapshot_only(monkeypatch):
    monkeypatch.setattr("flows.steps.publish.OUTPUTS", {})


@pytest.fixture
def mailbox():
    messages = []

    async def take(server, session, envelope):
        messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    handler = SimpleNamespace(handle_DATA=take)
    server = Controller(handler, "127.0.0.1", port, ready_timeout=30, server_hostname="localhost")
    server.start()
    yield SimpleNamespace(
        url=f"mailto://127.0.0.1:{port}?from=costcast@example.org&to=buyer@example.org", messages=messages
    )
    server.stop()


def set_up(project, alerts, names=("steel",), **options):
    """Each series crosses its threshold, so the first run raises a warning about it."""
    project.write(walks(*names))
    limits = "".join(f'[series."{name}"]\nalert_above = 1\n' for name in names)
    project.configure(f"{limits}[alerts]\n{alerts}", **options)


def hooks(site, *paths):
    site.routes |= dict.fromkeys(paths, "ok")
    return f"urls = {[f'json://{site.address}{path}' for path in paths]}\n"


def posted(site, path):
    return [json.loads(request.body)["message"] for request in site.requests if request.path == path]


def alert(subject, severity="warning", kind="shock", title=None):
    message = f"{subject} moved."
    times = {"raised_at": datetime(2025, 1, 20), "resolved_at": None}
    named = {"subject": subject, "alert_id": f"id-{subject}", "title": title}
    return {"severity": severity, "kind": kind, "message": message, **named, **times}


def test_one_digest_reaches_mail_and_webhook_as_text_and_only_once(project, site, mailbox):
    site.routes["/hook"] = "ok"
    set_up(project, f"urls = {[mailbox.url, f'json://{site.address}/hook']}", names=(MARKUP, "sand"))
    assert project.run(DAY).problems == project.run(DAY).problems == []
    (mail,), (text,) = mailbox.messages, posted(site, "/hook")
    assert mail["Subject"] == "Costcast project: 2 warning"
    assert mail.get_content_type() == "text/plain"
    assert mail.get_content().splitlines() == text.splitlines()
    for alert_id, message, is_delivered in project.sql("select alert_id, message, is_delivered from alerts"):
        assert alert_id in text and message in text and is_delivered
    assert MARKUP in text


@pytest.mark.slow
def test_markup_is_escaped_where_a_destination_asks_for_html(project, mailbox):
    set_up(project, f"urls = {[mailbox.url + '&format=html']}", names=(MARKUP,))
    project.run(DAY)
    html = mailbox.messages[0].get_body(["html"]).get_content()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


@pytest.mark.slow
def test_destination_that_is_down_is_retried_alone_and_holds_back_the_heartbeat(project, site):
    set_up(project, hooks(site, "/up", "/down") + f'heartbeat_url = "{site.url}/beat"')
    site.routes |= {"/down": Reply("", 503), "/beat": "ok"}
    (problem,) = project.run(DAY).problems
    assert problem.startswith("alert destination 2 (json://) could not be reached")
    assert project.one("select is_delivered from alerts") is False
    site.routes["/down"] = "ok"
    assert project.run(DAY).problems == []
    assert [request.path for request in site.requests] == ["/up", "/down", "/down", "/beat"]
    assert posted(site, "/down") == 2 * posted(site, "/up")
    assert project.one("select is_delivered from alerts") is True


@pytest.mark.slow
def test_corrected_address_gets_what_the_wrong_one_missed_even_if_resolved(project, site):
    set_up(project, hooks(site, "/up", "/wrong"))
    del site.routes["/wrong"]
    project.run(DAY)
    project.configure("[alerts]\n" + hooks(site, "/up", "/right"))
    assert project.run("2025-01-21").problems == []
    assert "resolved 2025-01-21" in posted(site, "/right")[0]
    assert len(posted(site, "/up")) == 1


@pytest.mark.slow
def test_destinations_filter_by_severity_and_series(project, site):
    hooks(site, "/urgent", "/steel")
    filters = {"/urgent": 'severity = "critical"', "/steel": 'series = ["steel [*"]'}
    tables = [f'[[alerts.destination]]\nurl = "json://{site.address}{p}"\n{f}\n' for p, f in filters.items()]
    set_up(project, "".join(tables), names=("steel [20 mm]", "sand"), sources=MISSING_SOURCE)
    project.run(DAY)
    (urgent,), (steel,) = posted(site, "/urgent"), posted(site, "/steel")
    assert "Source 'yard'" in urgent and "threshold" not in urgent
    assert "steel [20 mm]" in steel and "sand" not in steel and "yard" not in steel


@pytest.mark.slow
def test_failing_source_reminds_weekly_until_it_works(project, site):
    set_up(project, hooks(site, "/hook"), sources=MISSING_SOURCE)
    counts = []
    for day in (20, 26, 27, 28):
        project.run(f"2025-01-{day}")
        counts.append(len(posted(site, "/hook")))
    assert counts == [1, 1, 2, 2]
    assert "is still failing" in posted(site, "/hook")[1]
    project.write(walks("gravel"), "yard.csv")
    project.run("2025-02-05")
    assert project.alerts("source") == []
    assert len(posted(site, "/hook")) == 2


@pytest.mark.slow
def test_secrets_reach_no_output_log_or_file(project, site, monkeypatch, caplog, capfd):
    monkeypatch.setenv("HOOK_TOKEN", "sesame-from-env")
    urls = [f"json://me:sesame-literal@{site.address}/sesame-path", f"json://{site.address}/${{HOOK_TOKEN}}"]
    set_up(project, f"urls = {urls}")
    caplog.set_level(logging.DEBUG)
    shown = [*project.run(DAY).problems, *(line for line, _ in send_test(load_project(project.root)))]
    assert len(shown) == 4
    project.configure(f'[alerts]\nheartbeat_url = "http://me:sesame-literal@{site.address}/sesame-beat"')
    shown += project.run(DAY).notes
    assert "heartbeat_url did not take the call" in shown
    assert {request.path for request in site.requests} == {"/sesame-path", "/sesame-from-env", "/sesame-beat"}
    assert [line for line in [*shown, *caplog.messages, *capfd.readouterr()] if "sesame" in line] == []
    for path in project.root.glob("*/**/*"):
        assert path.is_dir() or b"sesame" not in path.read_bytes()


@pytest.mark.parametrize(
    ("url", "cause"), [("nonsense://me:sesame@x", "not a valid Apprise URL"), ("${UNSET_HOOK}", "UNSET_HOOK")]
)
def test_bad_address_stops_the_run_unnamed_and_the_others_hear_of_it(project, site, url, cause):
    site.routes["/hook"] = "ok"
    set_up(project, f"urls = {[url, f'json://{site.address}/hook']}")
    with pytest.raises(UsageError, match=cause) as caught:
        project.run(DAY)
    (text,) = posted(site, "/hook")
    assert cause in text
    assert "sesame" not in text + str(caught.value)


def test_test_alert_reports_each_destination(project, site):
    set_up(project, hooks(site, "/up", "/down"))
    del site.routes["/down"]
    assert [is_sent for _, is_sent in send_test(load_project(project.root))] == [True, False]
    assert posted(site, "/up") == ["This is a test. Alerts will arrive here."]


def test_long_digest_leads_with_the_most_severe_and_names_every_alert():
    alerts = [alert(f"s{number}", "info", "rebase") for number in range(3 * DETAILED)]
    title, body = write_digest("site", [*alerts, alert("steel", "critical", title="Rebar")])
    assert title == f"Costcast site: 1 critical, {3 * DETAILED} info"
    assert body.startswith("CRITICAL: shock - Rebar\nsteel moved.\n(alert id-steel, raised 2025-01-20)")
    assert body.count(" moved.") == DETAILED
    assert all(f"{one['subject']} ({one['alert_id']})" in body for one in alerts[DETAILED - 1 :])


def test_name_cannot_forge_a_line_or_call_a_channel():
    _, body = write_digest("site", [alert("a", title="bars @200\nCRITICAL: @everyone")])
    assert body.splitlines()[0] == "WARNING: shock - bars @200 CRITICAL: @\N{ZERO WIDTH SPACE}everyone"


@pytest.mark.parametrize(("option", "is_split"), [("", False), ("?overflow=split", True)])
def test_a_long_digest_is_one_sms_unless_its_url_says_otherwise(site, option, is_split):
    site.routes["/jsonrpc/sms"] = '{"result": {"status": "ok"}}'
    phone = Destination(url=f"smseagle://token@{site.address}/15551234567{option}")
    assert _send(1, phone, "Costcast: 40 warning", "Steel is up. " * 400, "warning") is None
    assert (len(site.requests) > 1) == is_split
    assert b"40 warning" in site.requests[0].body


def test_a_mail_password_may_hold_any_character(monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", "p@ss/w#r?d%41:")
    (mail,) = _client(1, Destination(url="mailto://me:${MAIL_PASSWORD}@127.0.0.1:2525?from=a@example.org"))
    assert (mail.host, mail.user, mail.password) == ("127.0.0.1", "me", "p@ss/w#r?d%41:")
