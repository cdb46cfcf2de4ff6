"""Adding documents to a split: none is lost, none changes its part, and no copy of a training text is held out."""

import shutil
from collections import Counter
from pathlib import Path
from random import Random
from string import ascii_lowercase

import pytest

from nnertk.data import PARTS, documents
from nnertk.io.jsonl import read_records
from tests.helpers import read_jsonl, write_jsonl

EARLIER = Path(__file__).with_name("earlier_split")
"""As nnertk 0.2.0 wrote it. Its ids are line numbers, and one text lies in two parts."""
NAMES = {
    "no ids": lambda number, serial: {},
    "ids from 1": lambda number, serial: {"id": number},
    "doc_ids from 1": lambda number, serial: {"doc_id": number},
    "lasting ids": lambda number, serial: {"doc_id": f"note-{serial}"},
}


def prose(random):
    return " ".join("".join(random.choices(ascii_lowercase, k=4)) for _ in range(random.randint(8, 16)))


def some_texts(count, seed=1):
    random = Random(seed)
    return [prose(random) for _ in range(count)]


def labelled(text, type_="X", **keys):
    return {"text": text, "entities": [{"char_start": 0, "char_end": text.index(" "), "type": type_}]} | keys


def source(texts, naming="no ids"):
    values = (labelled(text, **NAMES[naming](number, number)) for number, text in enumerate(texts, 1))
    return write_jsonl("source.jsonl", values)


def contents(folder="data"):
    """Each document's part and text."""
    files = {part: path for part in PARTS if (path := Path(folder, f"{part}.jsonl")).exists()}
    whole = ((part, document) for part in files for document in documents(read_records(files[part])))
    return Counter((part, " ".join(record.text for record in document)) for part, document in whole)


def parts(folder="data"):
    return {text: part for part, text in contents(folder)}


def entities(folder="data"):
    return {v["text"]: v.get("entities") for part in PARTS for v in read_jsonl(Path(folder, f"{part}.jsonl"))}


@pytest.fixture
def split(cli):
    return lambda path: cli("convert", path, "--split", "6:2:2", "-o", "data")


@pytest.fixture
def extend(cli):
    return lambda path, *flags: cli("convert", path, "--extend", "data", "-o", "data", *flags).err


@pytest.mark.parametrize("naming", NAMES)
@pytest.mark.parametrize("templated", [False, True])
def test_a_new_batch_is_added_whatever_its_ids(split, extend, naming, templated):
    january = some_texts(20)
    february = some_texts(20, seed=2)
    if templated:
        january, february = ([f"Patient {n} took Velmorin in {month}" for n in range(20)] for month in ("Jan", "Feb"))
    split(source(january, naming))
    before = parts()
    log = extend(source(february, naming))
    assert before.items() <= parts().items()
    assert contents().total() == 40
    assert Counter(parts().values()) == {"train": 24, "dev": 8, "test": 8}
    assert "40 mentions read = 40 written" in log
    names = [str(value["doc_id"]) for part in PARTS for value in read_jsonl(f"data/{part}.jsonl")]
    assert len(set(names)) == 40


def test_texts_from_one_template_fill_the_shares(cli, split):
    texts = [f"Text {number} is here, and it goes on as all the others do" for number in range(50)]
    split(source(texts[:20]))
    cli("convert", source(texts[::-1]), "--extend", "data", "-o", "more")
    assert parts().items() <= parts("more").items()
    assert Counter(parts("more").values()) == {"train": 30, "dev": 10, "test": 10}
    cli("convert", "source.jsonl", "--extend", "data", "--split", "1:0:0", "-o", "other")
    assert parts("other") == dict.fromkeys(texts, "train") | parts()


@pytest.mark.parametrize("naming", ["no ids", "ids from 1"])
def test_edited_texts_on_other_lines_join_their_originals(split, extend, naming):
    texts = some_texts(30)
    split(source(texts, naming))
    before = parts()
    extend(source([*some_texts(7, seed=2), *(f"{text} indeed" for text in texts)], naming))
    assert before.items() <= parts().items()
    assert {text: parts()[f"{text} indeed"] for text in texts} == before


def test_a_text_that_holds_a_training_text_or_a_part_of_one_goes_to_train(split, extend):
    texts = [" ".join(some_texts(4, seed)) for seed in range(10)]
    split(source(texts))
    trained = [text for text, part in parts().items() if part == "train"]
    held_out = next(text for text, part in parts().items() if part == "test")
    copies = [" ".join(trained[0].split()[:14]), trained[2].upper()]
    extend(source([*copies, f"{held_out} {trained[1]}"]), "--split", "1:50:50")
    assert [parts()[text] for text in copies] == ["train"] * 2
    assert contents().total() == 12


@pytest.mark.parametrize("naming", ["lasting ids", "ids from 1", "doc_ids from 1"])
def test_an_edit_replaces_the_text_that_has_its_id(split, extend, naming):
    texts = some_texts(10)
    split(source(texts, naming))
    expected = parts()
    expected[f"{texts[3]} indeed"] = expected.pop(texts[3])
    texts[3] += " indeed"
    assert "1 documents whose text the source has edited" in extend(source(texts, naming))
    assert parts() == expected


def test_one_edited_document_is_known_by_a_lasting_id(split, extend):
    texts = some_texts(10)
    split(source(texts, "lasting ids"))
    extend(source([f"{texts[0]} indeed"], "lasting ids"))
    assert parts().keys() == {f"{texts[0]} indeed", *texts[1:]}


def test_corrected_labels_replace_the_earlier_ones(split, extend):
    texts = some_texts(10)
    split(source(texts))
    before = contents()
    extend(write_jsonl("corrected.jsonl", [labelled(texts[4], "Y")]))
    assert contents() == before
    assert [text for text, (entity,) in entities().items() if entity["type"] == "Y"] == [texts[4]]


def guessed(text):
    return {"text": text, "entities": [{"char_start": 0, "char_end": 9, "type": "Y", "score": 0.9}]}


@pytest.mark.parametrize(
    "version",
    [
        guessed,
        lambda text: {"text": text, "entities": []},
        lambda text: {"text": text},
        lambda text: labelled(text, "Y", nnertk={"complete": False}),
    ],
    ids=["a model's guesses", "a model found nothing", "unannotated", "a term list's marks"],
)
def test_only_labels_replace_labels_and_new_guesses_go_to_train(split, extend, version):
    texts = some_texts(10)
    new = some_texts(10, seed=2)
    split(source(texts))
    before = entities()
    extend(write_jsonl("tagged.jsonl", [*map(version, texts), *map(guessed, new)]))
    assert {text: entities()[text] for text in texts} == before
    assert {parts()[text] for text in new} == {"train"}
    extend(source(new))
    assert "score" not in Path("data/train.jsonl").read_text()
    assert contents().total() == 20


def test_extending_twice_changes_nothing(split, extend):
    split(source(some_texts(10)))
    extend(source(some_texts(5, seed=2) * 2))
    before = {part: Path(f"data/{part}.jsonl").read_bytes() for part in PARTS}
    assert contents().total() == 20
    assert len(contents()) == 15
    extend("source.jsonl")
    assert {part: Path(f"data/{part}.jsonl").read_bytes() for part in PARTS} == before


def test_a_split_of_the_earlier_release_is_extended_whole(extend):
    shutil.copytree(EARLIER, "data")
    before = contents()
    assert [part for part, text in before if text == "Thanks"] == ["train", "test"]
    extend(write_jsonl("a.jsonl", [{"text": "Thanks", "entities": []}] * 3))
    assert contents() == before + Counter([("train", "Thanks")])


def test_what_cannot_be_extended_is_refused(cli, split):
    split(path := source(some_texts(10)))
    assert "also an input" in cli.fails("convert", path, "--extend=data", "-o", "other", "--dropped=data/dev.jsonl")
    cli("convert", path, "--split", "6:2:2", "--to", "doccano", "-o", "exported")
    assert "is in the format doccano" in cli.fails("convert", path, "--extend", "exported", "-o", "other")
    for part in PARTS:
        Path(f"data/{part}.jsonl").write_text("")
    assert "has no documents" in cli.fails("convert", path, "--extend", "data", "-o", "other")
    assert "has no train.jsonl" in cli.fails("convert", path, "--extend", "absent", "-o", "other")
    assert not Path("other").exists()


def edited(text, random):
    """With one word changed, added or removed."""
    words = text.split()
    place = random.randrange(len(words))
    word = prose(random)[:4]
    words[place : place + 1] = random.choice([[word], [word, words[place]], [] if len(words) > 8 else [word]])
    return " ".join(words)


@pytest.mark.parametrize("naming", NAMES)
@pytest.mark.parametrize("seed", range(6))
def test_no_edits_insertions_or_reorderings_lose_or_move_a_document(split, extend, naming, seed):
    random = Random(seed)
    corpus = dict(enumerate(some_texts(20, seed=100 + seed)))
    serial_of = {text: serial for serial, text in corpus.items()}

    def saved(serials):
        values = (labelled(corpus[serial], **NAMES[naming](number, serial)) for number, serial in enumerate(serials, 1))
        return write_jsonl("source.jsonl", values)

    split(saved(order := list(corpus)))
    for _ in range(4):
        before = contents()
        changed = random.sample(order, random.randint(0, 8))
        corpus |= {serial: edited(corpus[serial], random) for serial in changed}
        for _ in range(random.randint(0, 5)):
            order.insert(random.randint(0, len(order)), len(corpus))
            corpus[len(corpus)] = prose(random)
        serial_of |= {text: serial for serial, text in corpus.items()}
        if random.random() < 0.5:
            random.shuffle(order)
        share = random.choice([0.3, 1])
        given = [serial for serial in order if serial in changed or random.random() < share]
        extend(saved(given))

        after = contents()
        assert {corpus[serial] for serial in given} <= parts().keys()
        for part, text in before - after:  # Only the document's own edit, under an id, may take a text's place.
            assert naming != "no ids"
            assert serial_of[text] in changed
            assert (part, corpus[serial_of[text]]) in after
        homes = {(serial_of[text], part) for part, text in before + after}
        assert len(homes) == len(dict(homes))


def conll(path, sentences):
    """Each sentence's first word is a mention."""
    Path(path).parent.mkdir(exist_ok=True)
    blocks = ["\tO\n".join(sentence.split()).replace("\tO", "\tB-X", 1) + "\tO\n" for sentence in sentences]
    Path(path).write_text("\n".join(blocks))
    return path


def sentences_of(part):
    return [" ".join(record.tokens or [record.text]) for record in read_records(Path(f"data/{part}.jsonl"))]


def test_a_named_file_is_cut_alike_beside_another(cli):
    cli("convert", conll("a.conll", some_texts(20)), conll("b.conll", some_texts(20, 2)), "--split=8:1:1", "-o", "data")
    assert [len(sentences_of(part)) for part in PARTS] == [32, 4, 4]


@pytest.mark.parametrize("files", [1, 3])
def test_each_file_of_a_folder_is_a_document(converted, files):
    for number in range(files):
        conll(f"notes/{number}.conll", some_texts(2, number))
    assert [record["doc_id"] for record in converted("notes").records] == [str(n // 2) for n in range(2 * files)]


@pytest.mark.parametrize("sources", [["files/a.conll", "files/b.conll"], ["files"]])
def test_a_file_that_was_split_is_known_again(cli, split, sources):
    split(conll("files/a.conll", some_texts(20)))
    before = {part: sentences_of(part) for part in PARTS}
    conll("files/b.conll", some_texts(10, 2))
    cli("convert", *sources, "--extend", "data", "-o", "data")
    for part in PARTS:
        assert sentences_of(part)[: len(before[part])] == before[part]
    assert sum(len(sentences_of(part)) for part in PARTS) == 30


def regrouped(sentences, random, is_raw):
    """A source with the sentences in documents of random lengths."""
    longest = random.choice([1, 3, 12])
    values = []
    while sentences:
        length = random.randint(1, longest)
        group = sentences[:length]
        sentences = sentences[length:]
        name = {"doc_id": f"note-{len(values)}"}
        if is_raw:
            values.append(labelled(" ".join(group), **name))
        else:
            entities = [{"start": 0, "end": 1, "type": "X"}]
            values += [name | {"tokens": sentence.split(), "entities": entities} for sentence in group]
    return write_jsonl("source.jsonl", values)


@pytest.mark.parametrize("seed", range(16))
def test_no_regrouping_puts_held_out_text_into_train(split, extend, seed):
    random = Random(seed)

    def some_sentences(count):
        texts = [" ".join(prose(random).split()[: random.randint(2, 16)]) for _ in range(count)]
        return [f"{text.capitalize()} ." for text in texts]

    def held(*parts):
        text = " ".join(sentence for part in parts for sentence in sentences_of(part)).replace(" ", "")
        return {sentence for sentence in corpus if sentence.replace(" ", "") in text}

    corpus = some_sentences(60)
    split(regrouped(corpus, random, is_raw=seed % 2))
    for _ in range(3):
        before = {part: held(part) for part in PARTS}
        held_out = held("dev", "test") - held("train")
        for sentence in some_sentences(random.randint(0, 20)):
            corpus.insert(random.randint(0, len(corpus)), sentence)
        if random.random() < 0.3:
            random.shuffle(corpus)
        extend(regrouped(corpus, random, is_raw=random.random() < 0.5))
        assert not held_out & held("train")
        assert held(*PARTS) == set(corpus)
        for part in PARTS:
            assert before[part] <= held(part)
