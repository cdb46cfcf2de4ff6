"""The same two sentences in every format that is read, and builders of ACE and KBP documents."""

import json
import re
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

FIXTURES = Path(__file__).with_name("fixtures")

TEXT = "Bank of Velmora fell.\nZoë left."
FIRST = ["Bank", "of", "Velmora", "fell", "."]
SECOND = ["Zoë", "left", "."]
NESTED = [("ORG", "Bank of Velmora"), ("GPE", "Velmora"), ("PER", "Zoë")]
SPANS = [(0, 15, "ORG"), (8, 15, "GPE"), (22, 25, "PER")]
SENTENCES = [(FIRST, [(0, 3, "ORG"), (2, 3, "GPE")]), (SECOND, [(0, 1, "PER")])]


def save(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder, next(iter(files)))


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def array(*values):
    return json.dumps(values, ensure_ascii=False, indent=1) + "\n"


def unmark(marked, counted=lambda text: text):
    """'[ORG Bank of [GPE Velmora]]' as its text, and spans that count in `counted(text)`."""
    text = ""
    spans = []
    opened = []
    for piece in re.split(r"(\[[A-Z]{3} |\])", marked):
        if re.fullmatch(r"\[[A-Z]{3} ", piece):
            opened.append((len(counted(text)), piece[1:4]))
        elif piece == "]":
            start, type_ = opened.pop()
            spans.append((start, len(counted(text)), type_))
        else:
            text += piece
    return text, spans


def without_tags(text):
    return re.sub(r"<[^>]*>", "", text)


def ace(marked, name="ZZN_1.2", folder="data/English/nw/timex2norm", shift=0):
    """A mention's head is its last word. `shift` moves every offset, to make them wrong."""
    sgm, spans = unmark(f"<DOC>\n<DOCID> {name} </DOCID>\n<TEXT>\n{marked}\n</TEXT>\n</DOC>\n", without_tags)
    counted = without_tags(sgm)

    def charseq(start, end):
        text = escape(re.sub("(?i)&amp;", "&", counted[start:end]))
        return f'<charseq START="{start + shift}" END="{end + shift - 1}">{text}</charseq>'

    entities = "".join(
        f'<entity ID="E{n}" TYPE="{type_}" SUBTYPE="Sub" CLASS="SPC">\n<entity_mention ID="E{n}-1" TYPE="NAM">\n'
        f"<extent>{charseq(start, end)}</extent><head>{charseq(end - len(counted[start:end].split()[-1]), end)}</head>"
        "</entity_mention></entity>\n"
        for n, (start, end, type_) in enumerate(spans, 1)
    )
    apf = f'<?xml version="1.0"?>\n<source_file><document DOCID="{name}">\n{entities}</document></source_file>\n'
    return {f"{folder}/{name}.apf.xml": apf, f"{folder}/{name}.sgm": sgm}


def forum(post):
    return f'<doc id="D">\n<post id="p1" author="[PER gull]">\n{post}\n</post>\n</doc>\n'


def ere(marked, name="ENG_DF_1", folder="data"):
    source, spans = unmark(marked)
    entities = "".join(
        f'<entity id="e{n}" type="{type_}"><entity_mention id="m{n}" noun_type="NAM" offset="{start}" '
        f'length="{end - start}"><mention_text>{escape(source[start:end])}</mention_text></entity_mention></entity>\n'
        for n, (start, end, type_) in enumerate(spans, 1)
    )
    annotation = f'<deft_ere doc_id="{name}"><entities>\n{entities}</entities></deft_ere>\n'
    return {f"{folder}/ere/{name}.rich_ere.xml": annotation, f"{folder}/source/{name}.xml": source}


def edl(marked, name="ENG_DF_1", folder="data"):
    source, spans = unmark(marked)
    rows = "".join(
        f"LDC\tM{n}\t{' '.join(source[start:end].split())}\t{name}:{start}-{end - 1}\tNIL{n}\t{type_}\tNAM\t1.0\n"
        for n, (start, end, type_) in enumerate(spans, 1)
    )
    return {f"{folder}/gold.tab": rows, f"{folder}/source_documents/{name}.xml": source}


def label_studio_task(text, spans, **annotation):
    values = [{"start": start, "end": end, "text": text[start:end], "labels": [type_]} for start, end, type_ in spans]
    results = [{"type": "labels", "from_name": "label", "to_name": "text", "value": value} for value in values]
    return {"data": {"text": text}, "annotations": [{"result": results, **annotation}]}


def _typed(mentions, key="type"):
    return [{"start": start, "end": end, key: type_} for start, end, type_ in mentions]


def _question(number, tokens, start, end, type_):
    positions = {"start_position": [start], "end_position": [end - 1], "span_position": [f"{start};{end - 1}"]}
    return {"qas_id": f"{number}.{type_}", "context": " ".join(tokens), "entity_label": type_, **positions}


def conllu(*rows):
    """A sentence from rows "form", "form misc" or, for one that is no word, "3-4 form misc"."""
    written = []
    number = 0
    for row in rows:
        fields = row.split()
        if not re.fullmatch(r"\d+[-.]\d+", fields[0]):
            number += 1
            fields.insert(0, str(number))
        written.append("\t".join([*fields[:2], "_", "X", *"_____", *(fields[2:] or "_")]) + "\n")
    return "".join(written) + "\n"


def bioc_annotation(type_, text, *locations):
    """Each location is an offset and a length."""
    locations = [{"offset": offset, "length": length} for offset, length in locations]
    return {"id": "a", "infons": {"type": type_}, "text": text, "locations": locations}


def bioc_xml(*documents):
    """The XML for documents that are given as BioC's JSON."""

    def element(tag, value):
        inside = [f'<infon key="{key}">{infon}</infon>' for key, infon in value.get("infons", {}).items()]
        inside += ['<location offset="{offset}" length="{length}"/>'.format(**at) for at in value.get("locations", ())]
        inside += [f"<{key}>{escape(str(value[key]))}</{key}>" for key in ("id", "offset", "text") if key in value]
        for key in ("passages", "sentences", "annotations", "relations"):
            inside += [element(key[:-1], part) for part in value.get(key, ())]
        return f"<{tag}>{''.join(inside)}</{tag}>\n"

    body = "".join(element("document", document) for document in documents)
    return f'<?xml version="1.0"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>{body}</collection>\n'


def xmi(text, *annotations, version="1.0", members=None):
    """Each annotation is a prefixed name, its offsets, and the XML of its features."""
    dkpro = "http:///de/tudarmstadt/ukp/dkpro/core/api"
    elements = "".join(
        f'<{name} xmi:id="{number}" sofa="1" begin="{begin}" end="{end}" {" ".join(features)}/>\n'
        for number, (name, begin, end, *features) in enumerate(annotations, 2)
    )
    members = members or " ".join(str(number) for number, _ in enumerate(annotations, 2))
    return (
        f'<?xml version="{version}" encoding="UTF-8"?>\n<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" '
        'xmlns:cas="http:///uima/cas.ecore" xmlns:custom="http:///webanno/custom.ecore" '
        f'xmlns:ner="{dkpro}/ner/type.ecore" xmlns:seg="{dkpro}/segmentation/type.ecore" '
        f'xmlns:pos="{dkpro}/lexmorph/type/pos.ecore" xmi:version="2.0">\n<cas:NULL xmi:id="0"/>\n{elements}'
        f'<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString={quoteattr(text)}/>\n'
        f'<cas:View sofa="1" members="{members}"/>\n</xmi:XMI>\n'
    )


def azure(*documents):
    """Each document is a file's name, its region's length, and its spans."""
    listed = []
    for location, length, spans in documents:
        labels = [{"category": type_, "offset": start, "length": end - start} for start, end, type_ in spans]
        region = {"regionOffset": 0, "regionLength": length, "labels": labels}
        listed.append({"location": location, "entities": [region]})
    assets = {"projectKind": "CustomEntityRecognition", "documents": listed}
    return json.dumps({"stringIndexType": "Utf16CodeUnit", "assets": assets}, indent=1) + "\n"


def conll_2012(*sentences):
    """Each sentence is its words and its cells of brackets, as two strings."""
    blocks = []
    for words, cells in sentences:
        rows = enumerate(zip(words.split(), cells.split(), strict=True))
        blocks.append("".join(f"nw/d  0  {n}  {word}  X  *  -  -  -  -  {cell}  -\n" for n, (word, cell) in rows))
    return "#begin document (nw/d); part 000\n" + "\n".join(blocks) + "\n#end document\n"


def conversation(text, **answers):
    """Pile-NER's chat, with each type's strings."""
    turns = [("human", f"Text: {text}"), ("gpt", "I've read this text.")]
    for type_, strings in answers.items():
        answer = strings if isinstance(strings, str) else json.dumps(strings, ensure_ascii=False)
        turns += [("human", f"What describes {type_} in the text?"), ("gpt", answer)]
    return {"conversations": [{"from": speaker, "value": value} for speaker, value in turns]}


_BIOC = {
    "id": "7",
    "passages": [{"offset": 0, "text": TEXT[:21]}, {"offset": 22, "text": TEXT[22:]}],
    "annotations": [bioc_annotation(x, TEXT[s:e], (s, e - s)) for s, e, x in SPANS],
}
_MARKED = "[ORG Bank of [GPE Velmora]] fell.\n[PER Zoë] left."

SAMPLES = {
    "jsonl": {"a.jsonl": lines(*({"tokens": tokens, "entities": _typed(ms)} for tokens, ms in SENTENCES))},
    "spert": {"a.json": array(*({"tokens": t, "entities": _typed(ms), "relations": {}} for t, ms in SENTENCES))},
    "w2ner": {
        "a.json": array(
            *(
                {"sentence": t, "ner": [{"index": list(range(s, e)), "type": x} for s, e, x in ms]}
                for t, ms in SENTENCES
            )
        )
    },
    "cnn-ner": {
        "a.jsonlines": lines(*({"tokens": t, "entity_mentions": _typed(ms, "entity_type")} for t, ms in SENTENCES))
    },
    "dygie": {
        "a.json": lines(
            {"doc_key": "d", "sentences": [FIRST, SECOND], "ner": [[[0, 2, "ORG"], [2, 2, "GPE"]], [[5, 5, "PER"]]]}
        )
    },
    "mrc": {"mrc-ner.all": array(*(_question(n, t, *m) for n, (t, ms) in enumerate(SENTENCES) for m in ms))},
    "statnlp": {"a.data": "Bank of Velmora fell .\nN I N V .\n0,3 ORG|2,3 GPE\n\nZoë left .\nN V .\n0,1 PER\n\n"},
    "iob": {
        "a.iob2": "Bank\tO\tB-ORG\nof\tO\tI-ORG\nVelmora\tB-GPE\tI-ORG\nfell\tO\tO\n.\tO\tO\n\n"
        "Zoë\tB-PER\tO\nleft\tO\tO\n.\tO\tO\n"
    },
    "conll": {
        "a.txt": "-DOCSTART- -X- -X- O\n\nBank N B-NP I-ORG\nof I B-PP I-ORG\nVelmora N B-NP I-ORG\nfell V B-VP O\n"
        ". . O O\n\nZoë N B-NP I-PER\nleft V B-VP O\n. . O O\n"
    },
    "germeval": {
        "a.tsv": "#\tsource\t[2020]\n1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tVelmora\tI-ORG\tB-GPE\n4\tfell\tO\tO\n"
        "5\t.\tO\tO\n\n#\tsource\t[2020]\n1\tZoë\tB-PER\tO\n2\tleft\tO\tO\n3\t.\tO\tO\n"
    },
    "nametag": {
        "a.conll": "Bank\tB-ORG\nof\tI-ORG\nVelmora\tI-ORG|B-GPE\nfell\tO\n.\tO\n\nZoë\tB-PER\nleft\tO\n.\tO\n"
    },
    "columns": {
        "a.csv": "Sentence #,Word,Tag,Nested\n1,Bank,B-ORG,O\n,of,I-ORG,O\n,Velmora,I-ORG,B-GPE\n,fell,O,O\n,.,O,O\n"
        "2,Zoë,B-PER,O\n,left,O,O\n,.,O,O\n"
    },
    "brat": {"a.ann": "".join(f"T{s}\t{x} {s} {e}\t{TEXT[s:e]}\n" for s, e, x in SPANS), "a.txt": TEXT},
    "doccano": {"a.jsonl": lines({"id": 1, "text": TEXT, "label": SPANS})},
    "prodigy": {"a.jsonl": lines({"text": TEXT, "spans": _typed(SPANS, "label"), "answer": "accept"})},
    "label-studio": {"a.json": array(label_studio_task(TEXT, SPANS))},
    "gliner": {
        "a.json": array(*({"tokenized_text": t, "ner": [[s, e - 1, x] for s, e, x in ms]} for t, ms in SENTENCES))
    },
    "huggingface": {
        "a.jsonl": lines(
            {
                "tokens": FIRST,
                "ner_tags": ["B-ORG", "I-ORG", "I-ORG", "O", "O"],
                "nested_ner_tags": ["O", "O", "B-GPE", "O", "O"],
            },
            {"tokens": SECOND, "ner_tags": ["B-PER", "O", "O"], "nested_ner_tags": ["O", "O", "O"]},
        )
    },
    "json": {"a.jsonl": lines({"content": TEXT, "mentions": _typed(SPANS, "category")})},
    "json pairs": {"a.json": array([TEXT, {"entities": SPANS}])},
    "genia": {
        "a.xml": '<?xml version="1.0"?>\n<set><article><articleinfo><bibliomisc>M:1</bibliomisc></articleinfo>\n'
        '<title><sentence><cons sem="G#cell_line">Bank of <cons sem="G#cell_type">Velmora</cons></cons> fell.'
        '</sentence></title>\n<abstract><sentence><cons sem="G#RNA_N/A">Zoë</cons> left.</sentence></abstract>\n'
        "</article></set>\n"
    },
    "bionlp": {"a.a1": "".join(f"T{s}\t{x} {s} {e}\t{TEXT[s:e]}\n" for s, e, x in SPANS), "a.txt": TEXT},
    "pubtator": {
        "a.txt": "7|t|Bank of Velmora fell.\n7|a|Zoë left.\n"
        + "".join(f"7\t{s}\t{e}\t{TEXT[s:e]}\t{x}\tD{s}\n" for s, e, x in SPANS)
    },
    "bioc": {"a.xml": bioc_xml(_BIOC)},
    "bioc json": {"a.json": json.dumps({"documents": [_BIOC]}, ensure_ascii=False, indent=1)},
    "conllu": {
        "a.conllu": "# global.Entity = eid-etype\n"
        + conllu("Bank Entity=(e1-ORG", "of", "Velmora Entity=(e2-GPE)e1)", "fell SpaceAfter=No", ".")
        + conllu("Zoë Entity=(e3-PER)", "left SpaceAfter=No", ".")
    },
    "webanno": {
        "a.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Name|kind\n\n\n#Text=Bank of Velmora fell.\n"
        "1-1\t0-4\tBank\tORG[1]\t\n1-2\t5-7\tof\tORG[1]\t\n1-3\t8-15\tVelmora\tORG[1]|GPE[2]\t\n1-4\t16-20\tfell\t_\t\n"
        "1-5\t20-21\t.\t_\t\n\n#Text=Zoë left.\n2-1\t22-25\tZoë\tPER\t\n2-2\t26-30\tleft\t_\t\n2-3\t30-31\t.\t_\t\n"
    },
    "inline-xml": {
        "a.xml": '<?xml version="1.0"?>\n<doc>\n<p><ORG>Bank of <GPE>Velmora</GPE></ORG> fell.</p>\n'
        "<p><PER>Zoë</PER> left.</p>\n</doc>\n"
    },
    "standoff-xml": {
        "a.xml": f'<?xml version="1.0"?>\n<note>\n<TEXT><![CDATA[{TEXT}]]></TEXT>\n<TAGS>\n'
        + "".join(f'<NAME start="{s}" end="{e}" text="{TEXT[s:e]}" TYPE="{x}"/>\n' for s, e, x in SPANS)
        + "</TAGS>\n</note>\n"
    },
    "standoff-xml sentences": {
        "a.xml": '<document id="d">\n<sentence text="Bank of Velmora fell.">\n'
        '<entity charOffset="0-14" type="ORG" text="Bank of Velmora"/>\n'
        '<entity charOffset="8-14" type="GPE" text="Velmora"/>\n</sentence>\n'
        '<sentence text="Zoë left.">\n<entity charOffset="0-2" type="PER" text="Zoë"/>\n</sentence>\n</document>\n'
    },
    "xmi": {"a.xmi": xmi(TEXT, *(("ner:NamedEntity", s, e, f'value="{x}"') for s, e, x in SPANS))},
    "conll-2012": {
        "a.gold_conll": conll_2012(("Bank of Velmora fell .", "(ORG* * (GPE*)) * *"), ("Zoë left .", "(PER) * *"))
    },
    "azure": {"labels.json": azure(("a.txt", len(TEXT), SPANS)), "a.txt": TEXT},
    "conversations": {"a.json": array(conversation(TEXT, ORG=["Bank of Velmora"], GPE=["Velmora"], PER=["Zoë"]))},
    "json strings": {"a.jsonl": lines({"text": TEXT, "entities": {x: [string] for x, string in NESTED}})},
    "ace": ace(_MARKED),
    "kbp": ere(forum(_MARKED)),
    "kbp table": edl(forum(_MARKED)),
}
EXPECTED = dict.fromkeys(SAMPLES, NESTED) | {
    "conll": NESTED[::2],
    "genia": [("cell_line", "Bank of Velmora"), ("cell_type", "Velmora"), ("RNA", "Zoë")],
}
