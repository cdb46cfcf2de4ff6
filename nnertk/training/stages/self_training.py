"""The stage that trains a first model on the labels alone, to be the teacher of the model that is saved."""

from nnertk.storage.description import Description
from nnertk.storage.weights import save_model
from nnertk.training.fit import fit
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context


def train_first_model(context: Context) -> None:
    context.listener.note("A first model learns from the labels alone, and then teaches a second.")
    settings = context.settings
    if settings.mention_penalty == "auto":  # The student's is tuned, which makes up for this one's.
        settings = settings.changed(mention_penalty=0.0)
    plan = context.plan._replace(settings=settings)
    checkpoint = context.work.checkpoint(Stage.FIRST_MODEL)
    fitted = fit(plan, context.materials(), context.device, context.listener, checkpoint)
    preprocessor = fitted.preprocessor
    description = Description(
        preprocessor.types,
        context.tokenizer.version,
        own_tokens=True,
        data={},
        settings=fitted.settings,
        cuts=context.tokenizer.cuts,
    )
    save_model(fitted.model, preprocessor, description, [], context.work.artefact(Stage.FIRST_MODEL))
    checkpoint.path.unlink()
