"""The server as Label Studio's ML backend."""

import json
import os
import socket
import subprocess
from base64 import b64encode
from contextlib import suppress

import pytest

from tests.server.conftest import Client, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:This model")
TEXT = "\N{EARTH GLOBE EUROPE-AFRICA}\n\nBank of Velmora fell"
CONFIG = """<View><Text name="title" value="$title"/><Labels name="mood" toName="title"><Label value="glad"/></Labels>
<Labels name="ner" toName="body"><Label value="org"/><Label value="Place" predicted_values="LOC,GPE"/></Labels>
<Text name="body" value="$body"/></View>"""
FOUND = [("ner", "body", 3, 18, ["org"]), ("ner", "body", 11, 18, ["Place"])]


def regions(prediction):
    own = [
        (r["from_name"], r["to_name"], *map(r["value"].get, ("start", "end", "labels"))) for r in prediction["result"]
    ]
    return [region for region in own if region[2]]


def test_it_suggests_in_the_projects_own_names(serve):
    client = serve(token="sesame")
    basic = {"Authorization": f"Basic {b64encode(b'anyone:sesame').decode()}"}
    assert [client("/label-studio/health", **h)[0] for h in ({}, {"Authorization": "Basic é"}, basic)] == [
        401,
        401,
        200,
    ]
    version = client("/label-studio/setup", {"schema": CONFIG, "access_token": "x"}, **basic)[1]["model_version"]
    asked = {"tasks": [{"id": 1, "data": {"title": "Ostravia", "body": TEXT}}], "label_config": CONFIG}
    (prediction,) = client("/label-studio/predict", asked, **basic)[1]["results"]
    assert regions(prediction) == FOUND
    assert prediction["model_version"] == version
    faults = {
        "it is not XML": {"label_config": "<View>"},
        "no Labels for a Text": {"label_config": "<View/>"},
        "with no URL": {"label_config": CONFIG.replace('value="$body"', 'value="$body" valueType="url"')},
        "not Label Studio's request": {"tasks": None},
    }
    for message, changes in faults.items():
        status, answer = client("/label-studio/predict", asked | changes, **basic)
        assert status == 422
        assert message in answer["detail"]


def test_a_whole_project_is_answered_task_by_task(serve):
    annotations = [{"result": "drawn before " * 100}]
    texts = [" " * number + TEXT for number in range(700)]
    tasks = [{"id": number, "data": {"body": text}, "annotations": annotations} for number, text in enumerate(texts)]
    status, answer = serve()("/label-studio/predict", {"tasks": tasks, "label_config": CONFIG})
    assert status == 200
    assert [regions(result)[0][2] for result in answer["results"]] == [3 + number for number in range(700)]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"id": 7, "data": {"body": None}}, 'task 7: its data has no text in "body"'),
        ({"id": 7, "data": {"body": ["secret"]}}, "no text"),
        ({"id": 7, "data": None}, "no text"),
        ("secret", "task 2: it cannot be read"),
        ({"id": 7, "data": {"body": "secret " * 3000}}, "limit of 20,000 bytes"),
    ],
)
def test_a_bad_task_fails_alone_and_is_named(serve, caplog, task, cause):
    good = {"data": {"body": TEXT}}
    asked = {"tasks": [good, task, good], "label_config": CONFIG}
    status, answer = serve(max_bytes=20_000)("/label-studio/predict", asked)
    assert status == 200
    assert list(map(regions, answer["results"])) == [FOUND, [], FOUND]
    assert cause in answer["results"][1]["error"]
    assert "no suggestions for 1 task: task " in caplog.text
    assert "secret" not in caplog.text


def test_half_a_character_moves_no_offset(serve):
    texts = [TEXT, "\ud83c" + TEXT[1:], "\udf0d" + TEXT[1:]]
    tasks = [{"data": {"title": "\\ud83c", "body": text}} for text in texts]
    status, answer = serve()("/label-studio/predict", {"tasks": tasks, "label_config": CONFIG})
    assert status == 200
    assert list(map(regions, answer["results"])) == [FOUND] * 3


@pytest.mark.label_studio
def test_a_real_label_studio_gets_suggestions_from_a_file_and_from_the_server(cli, serve, model_folder, tmp_path):
    backend = serve(token="sesame", max_bytes=10**6)
    with socket.create_server(("127.0.0.1", 0)) as free:
        studio = Client(free.getsockname()[1])
    command = [os.environ["NNERTK_LABEL_STUDIO"], "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", str(studio.port), "--data-dir", tmp_path, "--enable-legacy-api-token"]
    command += ["--username", "test@example.com", "--password", "test-password", "--user-token", "test-token"]
    off = ["COLLECT_ANALYTICS", "LATEST_VERSION_CHECK", "ML_BLOCK_LOCAL_IP", "SSRF_PROTECTION_ENABLED"]
    environment = os.environ | dict.fromkeys(off, "false") | {"SENTRY_DSN": "", "no_proxy": "127.0.0.1"}

    def call(path, body=None):
        headers = {"Authorization": "Token test-token", "Content-Type": "application/json"}
        status, answer = studio(f"/api/{path}", body if body is None else json.dumps(body), **headers)
        assert status in (200, 201), answer
        return answer

    def is_up():
        with suppress(OSError):
            return studio("/health")[0] == 200

    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_for(is_up, 600)
            project = call("projects/", {"title": "from the server", "label_config": CONFIG})["id"]
            login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": "sesame"}
            url = f"http://127.0.0.1:{backend.port}/label-studio"
            assert call("ml/", {"project": project, "url": url, "title": "nnertk", **login})["state"] == "CO"
            call(f"projects/{project}/import", [{"title": "", "body": TEXT}])
            call(
                f"dm/actions?id=retrieve_tasks_predictions&project={project}",
                {"selectedItems": {"all": True, "excluded": []}},
            )
            assert [regions(own) for own in call(f"predictions/?project={project}")] == [FOUND]

            labels = "".join(f'<Label value="{name}"/>' for name in ("GPE", "ORG", "PER"))
            config = (
                f'<View><Labels name="label" toName="text">{labels}</Labels><Text name="text" value="$text"/></View>'
            )
            project = call("projects/", {"title": "from a file", "label_config": config})["id"]
            (tmp_path / "a.txt").write_text("Bank of Velmora fell")
            tasks = json.loads(cli("predict", model_folder, "a.txt", "--to", "label-studio").out)
            counts = call(f"projects/{project}/import", tasks)
            assert (counts["prediction_count"], counts["annotation_count"]) == (1, 0)
            exported = call(f"projects/{project}/export?exportType=JSON&download_all_tasks=true")
            (tmp_path / "export.json").write_text(exported)
            assert "no finished annotation" in cli.fails("convert", "export.json", "-o", "gold.jsonl")
        finally:
            process.kill()
