"""Write GLiNER's guesses for `train --teacher`: python gliner_guesses.py texts.txt guesses.jsonl person place

Each line of the input is a text. GLiNER cuts off a long one, so give it sentences or short paragraphs.
This has been run only with a stand-in for GLiNER, and never with real weights.
"""

import json
import sys
from pathlib import Path

from gliner import GLiNER

source, output, *types = sys.argv[1:]
model = GLiNER.from_pretrained("urchade/gliner_small-v2.1")
with Path(source).open(encoding="utf-8") as lines, Path(output).open("w", encoding="utf-8") as stream:
    for text in filter(None, map(str.strip, lines)):
        # The low threshold keeps unlikely spans, whose scores become soft labels.
        found = model.predict_entities(text, types, flat_ner=False, threshold=0.1)
        entities = [
            {"char_start": span["start"], "char_end": span["end"], "type": span["label"], "score": span["score"]}
            for span in found
        ]
        stream.write(json.dumps({"text": text, "entities": entities}) + "\n")
