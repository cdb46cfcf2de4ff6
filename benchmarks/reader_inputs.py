"""The sample corpus, repeated to a given size, in every format that nnertk reads."""

import csv
import io
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, count, repeat
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from msgspec.structs import replace

from nnertk.converters.columns.reader import encode_tags
from nnertk.converters.formats import FORMATS, WRITTEN
from nnertk.converters.options import Options
from nnertk.converters.pipeline import Conversion
from nnertk.converters.standoff.documents import to_texts
from nnertk.data import Entity, Record, documents
from nnertk.io.jsonl import write_records

SAMPLE = Path(__file__).parent.parent / "examples/sample"

Files = Iterator[tuple[str, str]]


def sentences_of(words: int) -> list[Record]:
    """Whole copies of the sample. Its documents keep their length, and get new ids."""
    sample = list(Conversion.of([SAMPLE], "brat", FORMATS["jsonl"], Options()).records())
    copies = max(1, round(words / sum(len(sentence.words) for sentence in sample)))
    return [replace(s, doc_id=f"{copy}-{s.doc_id}") for copy in range(copies) for s in sample]


def _lines(values: Iterable[Any]) -> str:
    return "".join(json.dumps(value) + "\n" for value in values)


def _w2ner(sentences: list[Record]) -> Files:
    values = [
        {"sentence": s.words, "ner": [{"index": list(range(m.start, m.end)), "type": m.type} for m in s.mentions]}
        for s in sentences
    ]
    yield "a.json", json.dumps(values)


def _cnn_ner(sentences: list[Record]) -> Files:
    def mentions(sentence: Record) -> list[dict[str, Any]]:
        return [{"start": start, "end": end, "entity_type": type_} for start, end, type_, _ in sentence.mentions]

    yield "a.jsonlines", _lines({"tokens": s.words, "entity_mentions": mentions(s)} for s in sentences)


def _dygie(sentences: list[Record]) -> Files:
    def value(document: list[Record]) -> dict[str, Any]:
        firsts = accumulate((len(sentence.words) for sentence in document), initial=0)
        ner = [
            [(n + m.start, n + m.end - 1, m.type) for m in s.mentions] for s, n in zip(document, firsts, strict=False)
        ]
        return {"doc_key": document[0].doc_id, "sentences": [s.words for s in document], "ner": ner}

    yield "a.json", _lines(map(value, documents(sentences)))


def _mrc(sentences: list[Record]) -> Files:
    """As in the real files, each sentence is repeated for every type. Its words count once."""
    types = sorted({mention.type for sentence in sentences for mention in sentence.mentions})
    values = [
        {
            "qas_id": f"{number}.{type_}",
            "context": " ".join(sentence.words),
            "entity_label": type_,
            "start_position": [m.start for m in sentence.mentions if m.type == type_],
            "end_position": [m.end - 1 for m in sentence.mentions if m.type == type_],
        }
        for number, sentence in enumerate(sentences)
        for type_ in types
    ]
    yield "mrc-ner.all", json.dumps(values)


def _prodigy(sentences: list[Record]) -> Files:
    def spans(text: Record) -> list[dict[str, Any]]:
        return [{"start": e.char_start, "end": e.char_end, "label": e.type} for e in text.entities or ()]

    yield "a.jsonl", _lines({"text": t.text, "spans": spans(t), "answer": "accept"} for t in to_texts(sentences))


def _json(sentences: list[Record]) -> Files:
    def mentions(text: Record) -> list[dict[str, Any]]:
        return [{"begin": e.char_start, "end": e.char_end, "type": e.type, "text": e.text} for e in text.entities or ()]

    yield "a.jsonl", _lines({"text": text.text, "mentions": mentions(text)} for text in to_texts(sentences))


def _outermost_first(sentence: Record) -> list[list[str]]:
    """A column of tags for each depth. A mention that crosses another is left out."""
    layers: list[list[Entity]] = [[], []]
    ends: list[int] = []
    for entity in sorted(sentence.entities or (), key=lambda entity: (entity.start, -entity.mention.end)):
        ends = [end for end in ends if end > entity.mention.start]
        if not ends or entity.mention.end <= ends[-1]:
            if len(ends) == len(layers):
                layers.append([])
            layers[len(ends)].append(entity)
            ends.append(entity.mention.end)
    return [encode_tags(layer, len(sentence.words)) for layer in layers]


def _germeval(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        rows = zip(map(str, count(1)), sentence.words, *_outermost_first(sentence)[:2], strict=False)
        return "#\tsample\n" + "".join("\t".join(row) + "\n" for row in rows)

    yield "a.tsv", "\n".join(map(block, sentences))


def _nametag(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        rows = zip(sentence.words, *_outermost_first(sentence), strict=True)
        return "".join(f"{word}\t{'|'.join(tag for tag in tags if tag != 'O') or 'O'}\n" for word, *tags in rows)

    yield "a.conll", "\n".join(map(block, sentences))


def _ragged_iob(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        rows = zip(sentence.words, *_outermost_first(sentence), strict=True)
        return "".join(f"{word} {' '.join(tag for tag in tags if tag != 'O') or 'O'}\n" for word, *tags in rows)

    yield "a.conll", "\n".join(map(block, sentences))


def _token_csv(sentences: list[Record]) -> Files:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["sentence", "word", "tag"])
    for number, sentence in enumerate(sentences):
        writer.writerows(zip(repeat(number), sentence.words, _outermost_first(sentence)[0], strict=False))
    yield "a.csv", text.getvalue()


def _hipe(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        flags = ["_"] * (len(sentence.words) - 1) + ["EndOfSentence"]
        rows = zip(sentence.words, *_outermost_first(sentence)[:2], flags, strict=True)
        return "".join("\t".join(row) + "\n" for row in rows)

    texts = (
        f"# document_id = {document[0].doc_id}\n{''.join(map(block, document))}" for document in documents(sentences)
    )
    yield "a.tsv", "TOKEN\tNE-COARSE-LIT\tNE-NESTED\tMISC\n" + "\n".join(texts)


def _genia(sentences: list[Record]) -> Files:
    def element(sentence: Record) -> str:
        words = list(map(escape, sentence.words))
        for start, end, _, _ in sentence.mentions:
            words[start] = f'<cons sem="G#cell_type">{words[start]}'
            words[end - 1] += "</cons>"
        return f"<sentence>{' '.join(words)}</sentence>\n"

    def article(document: list[Record]) -> str:
        info = f"<articleinfo><bibliomisc>{document[0].doc_id}</bibliomisc></articleinfo>"
        return f"<article>{info}<abstract>{''.join(map(element, document))}</abstract></article>\n"

    yield "a.xml", f"<set>{''.join(map(article, documents(sentences)))}</set>"


def _standoff(sentences: list[Record]) -> Iterator[tuple[str, str, list[tuple[int, int, str, str]]]]:
    """Each document's id, its text, and its mentions' offsets, types and spellings."""
    for document in to_texts(sentences):
        text = document.text or ""
        spans = [(*entity.char_span, entity.type) for entity in document.entities or ()]
        yield str(document.doc_id), text, [(start, end, type_, text[start:end]) for start, end, type_ in spans]


def _ace(sentences: list[Record]) -> Files:
    for name, text, mentions in _standoff(sentences):
        entities = []
        for start, end, type_, spelling in mentions:
            charseq = f'<charseq START="{start}" END="{end - 1}">{escape(spelling)}</charseq>'
            mention = f'<entity_mention ID="{start}"><extent>{charseq}</extent><head>{charseq}</head></entity_mention>'
            entities.append(f'<entity TYPE="{type_}">{mention}</entity>\n')
        yield f"{name}.sgm", f"<DOC><TEXT>{text}</TEXT></DOC>"
        yield f"{name}.apf.xml", f"<source_file><document>{''.join(entities)}</document></source_file>"


def _rich_ere(sentences: list[Record]) -> Files:
    for name, text, mentions in _standoff(sentences):
        entities = "".join(
            f'<entity type="{type_}"><entity_mention offset="{start + len("<doc>")}" length="{end - start}">'
            f"<mention_text>{escape(spelling)}</mention_text></entity_mention></entity>\n"
            for start, end, type_, spelling in mentions
        )
        yield f"{name}.xml", f"<doc>{text}</doc>"
        yield f"{name}.rich_ere.xml", f"<deft_ere><entities>{entities}</entities></deft_ere>"


def _edl(sentences: list[Record]) -> Files:
    rows = []
    tag = len("<doc>")
    for name, text, mentions in _standoff(sentences):
        yield f"{name}.xml", f"<doc>{text}</doc>"
        for start, end, type_, spelling in mentions:
            rows.append(f"LDC\tM\t{spelling}\t{name}:{tag + start}-{tag + end - 1}\tNIL\t{type_}\tNAM\t1.0\n")
    yield "gold.tab", "".join(rows)


def _bionlp(sentences: list[Record]) -> Files:
    for name, text, mentions in _standoff(sentences):
        lines = (f"T{n}\t{type_} {a} {b}\t{spelling}\n" for n, (a, b, type_, spelling) in enumerate(mentions, 1))
        yield f"{name}.txt", text
        yield f"{name}.a1", "".join(lines)


def _bioc_json(sentences: list[Record]) -> Files:
    documents = []
    for name, text, mentions in _standoff(sentences):
        annotations = [
            {"infons": {"type": type_}, "text": spelling, "locations": [{"offset": start, "length": end - start}]}
            for start, end, type_, spelling in mentions
        ]
        documents.append({"id": name, "passages": [{"offset": 0, "text": text, "annotations": annotations}]})
    yield "a.json", json.dumps({"documents": documents}, indent=1)


def _bioc_xml(sentences: list[Record]) -> Files:
    documents = []
    for name, text, mentions in _standoff(sentences):
        annotations = "".join(
            f'<annotation><infon key="type">{type_}</infon><location offset="{start}" length="{end - start}"/>'
            f"<text>{escape(spelling)}</text></annotation>\n"
            for start, end, type_, spelling in mentions
        )
        passage = f"<passage><offset>0</offset><text>{escape(text)}</text>{annotations}</passage>"
        documents.append(f"<document><id>{name}</id>{passage}</document>\n")
    yield "a.xml", f"<collection>{''.join(documents)}</collection>"


def _conllu(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        brackets = [""] * len(sentence.words)
        for number, (start, end, type_, _) in enumerate(sentence.mentions):
            if end - start == 1:
                brackets[start] += f"(e{number}-{type_})"
            else:
                brackets[start] += f"(e{number}-{type_}"
                brackets[end - 1] = f"e{number}){brackets[end - 1]}"
        rows = zip(count(1), sentence.words, (f"Entity={value}" if value else "_" for value in brackets))
        return "".join(f"{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for number, word, misc in rows)

    yield "a.conllu", "# global.Entity = eid-etype\n" + "\n".join(map(block, sentences))


def _webanno(sentences: list[Record]) -> Files:
    lines = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=webanno.custom.Mention|value", ""]
    ids = count(1)
    offset = 0
    for number, sentence in enumerate(sentences, 1):
        labels = [(start, end, f"{type_}[{next(ids)}]") for start, end, type_, _ in sentence.mentions]
        lines += ["", f"#Text={' '.join(sentence.words)}"]
        for index, word in enumerate(sentence.words):
            cell = "|".join(label for start, end, label in labels if start <= index < end) or "_"
            lines.append(f"{number}-{index + 1}\t{offset}-{offset + len(word)}\t{word}\t{cell}\t")
            offset += len(word) + 1
    yield "a.tsv", "\n".join(lines)


def _inline_xml(sentences: list[Record]) -> Files:
    def element(sentence: Record) -> str:
        words = list(map(escape, sentence.words))
        for start, end, type_, _ in sorted(sentence.mentions, key=lambda mention: mention.end - mention.start):
            words[start] = f'<ENAMEX TYPE="{type_}">{words[start]}'
            words[end - 1] += "</ENAMEX>"
        return f"<s>{' '.join(words)}</s>\n"

    body = "".join(f"<doc>{''.join(map(element, document))}</doc>\n" for document in documents(sentences))
    yield "a.xml", f"<corpus>{body}</corpus>"


def _standoff_xml(sentences: list[Record]) -> Files:
    for name, text, mentions in _standoff(sentences):
        tags = "".join(
            f'<TAG start="{start}" end="{end}" text={quoteattr(spelling)} TYPE="{type_}"/>\n'
            for start, end, type_, spelling in mentions
        )
        yield f"{name}.xml", f"<note><TEXT>{escape(text)}</TEXT><TAGS>{tags}</TAGS></note>"


def _xmi(sentences: list[Record]) -> Files:
    namespaces = 'xmlns:xmi="http://www.omg.org/XMI" xmlns:c="http:///uima/cas.ecore" xmlns:t="http:///custom.ecore"'
    for name, text, mentions in _standoff(sentences):
        spans = "".join(f'<t:Name sofa="1" begin="{a}" end="{b}" value="{type_}"/>\n' for a, b, type_, _ in mentions)
        yield f"{name}.xmi", f'<xmi:XMI {namespaces}>{spans}<c:Sofa xmi:id="1" sofaString={quoteattr(text)}/></xmi:XMI>'


def _conll_2012(sentences: list[Record]) -> Files:
    def block(sentence: Record) -> str:
        cells = ["*"] * len(sentence.words)
        for start, end, type_, _ in sorted(sentence.mentions, key=lambda mention: mention.end - mention.start):
            cells[start] = f"({type_}{cells[start]}"
            cells[end - 1] += ")"
        rows = zip(count(), sentence.words, cells)
        return "".join(f"{sentence.doc_id} 0 {number} {word} X * - - - - {cell} -\n" for number, word, cell in rows)

    yield "a.gold_conll", "\n".join(map(block, sentences))


def _azure(sentences: list[Record]) -> Files:
    listed = []
    for name, text, mentions in _standoff(sentences):
        labels = [{"category": type_, "offset": start, "length": end - start} for start, end, type_, _ in mentions]
        region = {"regionOffset": 0, "regionLength": len(text), "labels": labels}
        listed.append({"location": f"{name}.txt", "entities": [region]})
        yield f"{name}.txt", text
    yield "labels.json", json.dumps({"assets": {"documents": listed}})


def _conversations(sentences: list[Record]) -> Files:
    chats = []
    for name, text, mentions in _standoff(sentences):
        answer = json.dumps([{"text": spelling, "type": type_} for _, _, type_, spelling in mentions])
        turns = [{"role": "user", "content": f"Text: {text}"}, {"role": "assistant", "content": answer}]
        chats.append({"id": name, "messages": turns})
    yield "a.jsonl", _lines(chats)


_READ_ONLY: dict[str, Callable[[list[Record]], Files]] = {
    "genia": _genia,
    "ace": _ace,
    "kbp (Rich ERE)": _rich_ere,
    "kbp (EDL)": _edl,
    "w2ner": _w2ner,
    "cnn-ner": _cnn_ner,
    "dygie": _dygie,
    "mrc": _mrc,
    "germeval": _germeval,
    "nametag": _nametag,
    "iob (ragged)": _ragged_iob,
    "columns (CSV)": _token_csv,
    "columns (HIPE)": _hipe,
    "prodigy": _prodigy,
    "bionlp": _bionlp,
    "bioc (XML)": _bioc_xml,
    "bioc (JSON)": _bioc_json,
    "conllu": _conllu,
    "webanno": _webanno,
    "inline-xml": _inline_xml,
    "standoff-xml": _standoff_xml,
    "xmi": _xmi,
    "conll-2012": _conll_2012,
    "azure": _azure,
    "conversations": _conversations,
    "json": _json,
}
NAMES = [*WRITTEN, *_READ_ONLY]


def write_input(name: str, sentences: list[Record], folder: Path) -> None:
    folder.mkdir()
    if name in _READ_ONLY:
        for file, text in _READ_ONLY[name](sentences):
            (folder / file).write_bytes(text.encode())
        return
    write_records(sentences, source := folder.with_suffix(".jsonl"))
    command = ["convert", str(source), "--to", name, "-o", str(folder / f"a{FORMATS[name].ending}")]
    subprocess.run([sys.executable, "-m", "nnertk", *command], check=True, capture_output=True)
