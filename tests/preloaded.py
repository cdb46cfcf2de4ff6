"""What the tests' one fork server imports, so that none of its many children has to."""

import gc
from importlib import import_module

for name in (
    *("pytest", "tests.faults", "nnertk.cli.main", "nnertk.cli.training_progress", "nnertk.experiments.worker"),
    *("torch._dynamo", "gensim", "nltk", "transformers.models.auto.modeling_auto"),
    *("transformers.models.auto.tokenization_auto", "transformers.models.bert.modeling_bert"),
):
    import_module(name)
import_module("nnertk.cli.main").build_app()
gc.freeze()  # A child's collector would otherwise walk, and so copy, all of that.
