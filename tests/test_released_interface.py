"""Programs and scripts that follow the docs of release 0.2.0 keep working. Add to these lists, and never take away."""

import inspect
import json
import pickle
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

import nnertk
from nnertk.cli.main import build_app
from tests.cli.test_download import home  # noqa: F401
from tests.converters.samples import SAMPLES, save
from tests.helpers import ROOT, SENTENCES, TINY, write_jsonl
from tests.invented import corpus

pytestmark = pytest.mark.filterwarnings("ignore:This model")

FLAGS = """
convert: -o --output --from --to --field --ends=exclusive|inclusive --tag-names --keep-duplicates
    --merge=first|last|vote|union|keep --annotator --retokenize --split --seed --split-lists --extend --suggestions
    --no-suggestions --discontinuous=span|split|drop --on-error=fail|skip --dropped
    --variant=default|wang-lu-2018|yan-song-2022 --coordination=whole|conjuncts|skip --fine-grained
    --language=english|chinese|arabic|spanish|all --annotation=timex2norm|adj|fp1|fp2|ere|edl --pass --genre --heads
    --authors --offsets=code-points|utf-16|graphemes --crlf
stats: --format=table|markdown|latex|csv|json --json --compare --against
train: -o --output --dev --init --raw --teacher --from=jsonl|text|lines|json|csv|tsv|xlsx|parquet --field --model
    --encoder --epochs --seed --device --preset --config --set --overwrite --resume --checkpoint-minutes
    --tensorboard
predict: -o --output --from=jsonl|text|lines|json|csv|tsv|xlsx|parquet --field --header --no-header --to --min-score
    --type --keep=all|outermost|innermost|non-overlapping --on-error=fail|skip --shard --resume --workers --device
    --batch-size --set
match: -o --output --ignore-case --keep=all|outermost|innermost|non-overlapping
    --from=jsonl|text|lines|json|csv|tsv|xlsx|parquet --field
evaluate: --match=strict|type|boundary|overlap --train --confusion --fail-under -o --output
    --format=table|markdown|latex|csv|json --json --against --samples --seed
show: -o --output --errors --limit
calibrate: -o --output --precision --device --overwrite
select: -n -o --output --labelled --from=jsonl|text|lines|json|csv|tsv|xlsx|parquet --field --to --device
audit: -o --output --folds --device --config --set
export: -o --output --dev --set --overwrite
serve: --host --port --max-bytes --max-queue --max-batch --device --set
info: --format=table|markdown|latex|csv|json --json
experiment: -o --output --devices --data --corpus --row --seeds --config --set --dry-run
download: -o --output --url
features vectors: -o --output --dim --epochs --seed
features clusters: -o --output --clusters --min-count
features pos: -o --output --train --seed
features extract: -o --output --to=jsonl|crfsuite --preset --set
features embed: -o --output --encoder --device --set
"""
"""Each command's flags, with the choices of those that have a fixed set."""

SCRIPTS = {
    "convert": """
        convert sample --from brat --split 8:1:1 --seed 2 --discontinuous split --on-error skip --dropped d.tsv -o first
        convert sample --extend first --merge first --output second
        convert gold.jsonl --split-lists lists --keep-duplicates --retokenize --no-suggestions -o third
        convert gold.jsonl --to label-studio --suggestions -o tasks.json
        convert json/a.jsonl --field text=content --ends exclusive -o a.jsonl
        convert numbers.jsonl --tag-names O,B-PER -o b.jsonl
        convert doccano --annotator ana --offsets code-points --crlf 2 -o c.jsonl
        convert genia/a.xml --variant wang-lu-2018 --coordination whole --fine-grained -o d.jsonl
        convert ace --language english --pass timex2norm --genre nw --heads -o e.jsonl
        convert kbp --annotation ere --authors -o f.jsonl
    """,
    "inspect": """
        stats gold.jsonl --format markdown --compare
        stats gold.jsonl --json --against wang-lu-2018,ace2005
        evaluate gold.jsonl gold.jsonl --match type --train gold.jsonl --confusion --fail-under 50 -o a.html
        evaluate gold.jsonl gold.jsonl --format csv
        evaluate dev.jsonl dev.jsonl --against dev.jsonl --samples 100 --seed 2 --json --output b.html
        show gold.jsonl gold.jsonl --errors --limit 2 -o c.html
        show gold.jsonl --output d.html
        info model --format latex
        info model --json
    """,
    "train": """
        train gold.jsonl -o a --dev gold.jsonl --model local --encoder lstm --epochs 1 --seed 2 --config tiny.toml
        train gold.jsonl --output a --overwrite --init model --epochs 1 --device cpu --checkpoint-minutes 1
        train gold.jsonl -o b --teacher model --raw texts.csv --from csv --field text=body --config tiny.toml
        train gold.jsonl -o c --preset fast --set epochs=1 --config tiny.toml --resume --tensorboard logs
    """,
    "tag": """
        predict model texts.csv -o a.tsv --from csv --field text=body --header --to tsv --min-score 0.5 --type GPE
        predict model texts.csv --output a.jsonl --field text=1 --no-header --keep outermost --on-error skip --resume
        predict model gold.jsonl --shard 0/2 --workers 1 --device cpu --batch-size 2 --set prune_margin=none
        match terms.tsv texts.csv -o b.jsonl --ignore-case --keep outermost --from csv --field text=body
        match terms.tsv gold.jsonl --output c.jsonl
        select model texts.csv -n 1 -o d.json --labelled gold.jsonl --from csv --field text=body --to label-studio
        select model texts.csv -n 1 --output e.jsonl --field text=body --device cpu
    """,
    "deploy": """
        calibrate unsure dev.jsonl -o a --precision 0.2 --device cpu
        calibrate unsure dev.jsonl --output a --overwrite
        export model -o b --dev gold.jsonl --set prune_margin=none --overwrite
        serve model --host 127.0.0.1 --port 0 --max-bytes 99 --max-queue 2 --max-batch 2
        serve model --port 0 --device cpu --set threshold=0.6
    """,
    "research": """
        audit gold.jsonl -o a.html --folds 2 --device cpu --config tiny.toml --set epochs=1
        experiment plan.toml -o b --devices cpu --data . --corpus toy --row default --seeds 1,2 --dry-run
        experiment plan.toml --output b --config tiny.toml --set epochs=2 --dry-run
        download genia -o c --url HOME/right
        download genia --output c
    """,
    "features": """
        features vectors gold.jsonl -o a.txt --dim 4 --epochs 1 --seed 2
        features clusters gold.jsonl -o b.tsv --clusters 2 --min-count 1
        features pos gold.jsonl -o c.jsonl --train tagged.jsonl --seed 2
        features extract c.jsonl -o d.crfsuite --to crfsuite --preset features-genia --set clusters=b.tsv
        features embed gold.jsonl -o e --encoder encoder --device cpu --set pooling=first
    """,
}
SIGNATURES = {
    "Recognizer.load": "folder, *, device='auto', min_score=0.0, types=None, keep='all', settings=None, "
    "batch_size=None",
    "read": "path, *, fields=None, format=None, header=None",
    "write": "records, path, *, format=None",
    "train": "data, output, *, dev=None, init=None, raw=(), teacher=(), preset=None, settings=None, device='auto', "
    "overwrite=False, resume=False, tensorboard=None, callback=None",
    "match": "terms, texts, *, ignore_case=False, keep='all'",
    "evaluate": "gold, predicted, *, match='strict', train=None",
    "show": "data, predicted=None, *, errors=False, limit=None",
    "select": "model, texts, n, *, labelled=(), device='auto'",
    "audit": "*files, folds=5, settings=None, device='auto'",
    "calibrate": "model, dev, output, *, precision=None, device='auto', overwrite=False",
    "export": "model, output, *, dev=None, settings=None, overwrite=False",
    "serve": "model, *, host='127.0.0.1', port=8000, device='auto', settings=None, max_bytes=1000000, max_queue=256, "
    "max_batch=64",
    "info": "model",
}
ATTRIBUTES = {
    "Recognizer": "stream types",
    "Record": "doc_id text tokens pos offsets entities extra as_dict",
    "Entity": "type text score char_start char_end start end extra as_dict",
    "Evaluation": "total by_type by_length by_nesting by_sentence by_training macro_f1 calibration_error confusion "
    "as_dict",
    "Counts": "precision recall f1 gold predicted correct",
    "Epoch": "number loss seconds dev is_best_so_far as_dict",
    "ExportReport": "precision size before after changed",
    "CalibrationReport": "thresholds total by_type error_before error_after",
    "AuditReport": "doubts strings agreement html",
    "Doubt": "file line start end type text verdict score suggestion elsewhere context as_dict",
    "Page": "html save",
    "InputError": "place cause remedy",
}
TEXT = "Bank of Velmora fell"
ONE_EPOCH = TINY | {"epochs": 1}


def released_flags():
    """For each command, each flag's choices."""
    commands = {}
    for entry in re.split(r"\n(?=\S)", FLAGS.strip()):
        name, flags = entry.split(":")
        commands[name] = {flag.partition("=")[0]: re.findall(r"[=|]([^|]+)", flag) for flag in flags.split()}
    return commands


@pytest.fixture
def files(model_folder, unsure_folder):
    shutil.copytree(model_folder, "model")
    shutil.copytree(unsure_folder, "unsure")
    write_jsonl("gold.jsonl", SENTENCES)
    write_jsonl("dev.jsonl", [value | {"doc_id": number} for number, value in enumerate(corpus(300, seed=2))])
    Path("texts.csv").write_text(f"body,id\n{TEXT},1\nAna Rue met the Rovers in Ostravia,2\n")
    Path("terms.tsv").write_text("Velmora\tGPE\n")
    Path("tiny.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in ONE_EPOCH.items()))


@pytest.fixture
def server_that_stops_at_once(monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)


@pytest.mark.parametrize(("name", "flags"), released_flags().items(), ids=list(released_flags()))
def test_each_flag_exists_with_its_choices_and_a_script_uses_it(name, flags):
    command = get_command(build_app(name.split()[:1]))
    for word in name.split():
        command = command.commands[word]
    context = command.context_class(command)
    described = {flag: option for option in command.params for flag in option.opts + option.secondary_opts}
    lines = [line.strip() for script in SCRIPTS.values() for line in script.splitlines()]
    used = {word for line in lines if line.startswith(f"{name} ") for word in line.split()}
    for flag, choices in flags.items():
        usage, _ = described[flag].get_help_record(context)
        assert set(choices) <= set(re.findall(r"[\w-]+", usage)), flag
        assert used & {flag, *described[flag].opts}, flag


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs(name, cli, files, transformers, home, server_that_stops_at_once):  # noqa: F811
    shutil.copytree(ROOT / "examples/sample", "sample")
    shutil.copytree(transformers["bpe"], "encoder")
    for format_ in ("json", "genia", "ace", "kbp"):
        save(SAMPLES[format_], format_)
    save({"train.txt": "a\n", "dev.txt": "b\n", "test.txt": "c\n"}, "lists")
    write_jsonl("numbers.jsonl", [{"tokens": ["Ana", "left"], "ner_tags": [1, 0]}])
    write_jsonl("tagged.jsonl", [{"tokens": ["Ana", "left"], "pos": ["N", "V"]}])
    save({"ana.jsonl": json.dumps({"id": 1, "text": TEXT, "label": [[8, 15, "GPE"]]})}, "doccano")
    Path("plan.toml").write_text("[corpora.toy]\ntrain = 'gold.jsonl'\ntest = 'gold.jsonl'\n")
    for line in SCRIPTS[name].strip().splitlines():
        cli(*shlex.split(line.replace("HOME", home)))


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_takes_its_arguments_as_before(name):
    function = nnertk.Recognizer.load if name == "Recognizer.load" else getattr(nnertk, name)
    released = inspect.signature(eval(f"lambda {SIGNATURES[name]}: None")).parameters
    current = inspect.signature(function).parameters
    for parameter in released.values():
        assert current[parameter.name].kind == parameter.kind
        assert parameter.default in (current[parameter.name].default, parameter.empty)
    positional = [name for name, parameter in released.items() if parameter.kind != parameter.KEYWORD_ONLY]
    assert list(current)[: len(positional)] == positional


def test_a_program_that_uses_every_name_runs(files, server_that_stops_at_once):
    assert nnertk.__version__
    recognizer = nnertk.Recognizer.load("model", device="cpu", min_score=0.5, types=["GPE"], batch_size=2)
    (entity,) = pickle.loads(pickle.dumps(recognizer))(TEXT)
    assert (entity.type, entity.text) == ("GPE", "Velmora")
    texts = list(nnertk.read("texts.csv", fields={"text": "body"}, format="csv", header=True))
    nnertk.write(recognizer.stream(texts), "tagged.jsonl", format="jsonl")
    record = nnertk.Record(text=TEXT, entities=[nnertk.Entity(type="GPE", char_start=8, char_end=15)])
    nnertk.write([record], "tagged.jsonl")

    epochs = []
    nnertk.train(["gold.jsonl"], "new", dev=SENTENCES, settings=ONE_EPOCH, callback=epochs.append)
    nnertk.train(
        SENTENCES, "new", init="model", raw="gold.jsonl", teacher="model", settings={"epochs": 1}, overwrite=True
    )
    evaluation = nnertk.evaluate("gold.jsonl", recognizer.stream(SENTENCES), match="overlap", train="gold.jsonl")
    page = nnertk.show("gold.jsonl", recognizer.stream(SENTENCES), errors=True, limit=2)
    page.save("errors.html")

    marked, _ = nnertk.match("terms.tsv", texts, ignore_case=True, keep="outermost")
    assert len(marked.entities) == 1
    assert len(nnertk.select("model", texts, 1, labelled="gold.jsonl", device="cpu")) == 1
    audit = nnertk.audit("gold.jsonl", SENTENCES, folds=2, settings=ONE_EPOCH, min_score=0)
    calibration = nnertk.calibrate("unsure", "dev.jsonl", "calibrated", precision=0.2)

    export = nnertk.export("model", "exported", dev="gold.jsonl")
    lines = []
    nnertk.serve("exported", port=0, report=lines.append)
    assert lines[-1].startswith("Serving on http://127.0.0.1:")
    assert nnertk.info("exported")["types"]
    with pytest.raises(nnertk.InputError) as refusal:
        nnertk.Recognizer.load("missing")

    values = [recognizer, record, entity, evaluation, evaluation.total, epochs[0], export, calibration]
    values += [audit, audit.doubts[0], page, refusal.value]
    for (name, attributes), value in zip(ATTRIBUTES.items(), values, strict=True):
        assert isinstance(value, getattr(nnertk, name))
        assert [attribute for attribute in attributes.split() if not hasattr(value, attribute)] == []


def test_the_spacy_component_takes_its_config(model_folder):
    import spacy

    nlp = spacy.blank("en")
    options = {"spans_key": "found", "device": "cpu", "min_score": 0.5, "types": ["GPE"], "keep": "outermost"}
    nlp.add_pipe("nnertk", config={"folder": str(model_folder)} | options)
    spans = nlp(TEXT).spans["found"]
    assert spans.attrs["offsets"] == [[8, 15]]
    assert spans.attrs["scores"][0] >= 0.5
