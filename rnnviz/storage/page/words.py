"""All that a page says. It carries every language, and has a button to change between them."""

from rnnviz.analysis.model import Model
from rnnviz.i18n import LANGUAGES, catalogue, translatable

# The page's script fills in the fields.
_WORDS = {
    "title": translatable("Inside a recurrent network"),
    "summary": translatable("{cell}; hidden units: {hidden}; layers: {layers}; parameters: {size}"),
    "noscript": translatable("This page runs a small network in your browser, with JavaScript."),
    "update": translatable("Updates of training: {update}"),
    "type": translatable("Type the start of a text"),
    "ownText": translatable("The network wrote this text itself. Try one of your own."),
    "question": translatable("What comes next?"),
    "beginning": translatable("Words that begin with “{partial}”"),
    "outside": translatable("Any token outside the vocabulary: {chance}"),
    "unknownToken": translatable("This is not in the vocabulary, so the network reads <unk>."),
    "unreadable": translatable("The network cannot read “{token}”, so it stops there."),
    "tooLong": translatable("This page reads only the first {limit} tokens."),
    "overflows": translatable("The state overflows on this text, so there is no prediction."),
    "continue": translatable("Continue"),
    "temperature": translatable("Temperature: {value}"),
    "aboutPrediction": translatable(
        "The text is cut into tokens, and the bars show the chance that the network gives each "
        "token of coming next. Click one to take it. Continue draws them at random until the "
        "sentence ends, and a higher temperature evens out their chances."
    ),
    "rows": translatable("The steps of the text. The left and right arrow keys choose one."),
    "network": translatable("Unrolled network"),
    "aboutNetwork": translatable(
        "The same network is drawn once for each token. Read upward: the input, the state, the top "
        "guess, and what really came next. A green guess was right. Click a column, and orange "
        "arrows show its gradient going back in time."
    ),
    "aboutUnknown": translatable("<unk> stands for any token outside the vocabulary."),
    "states": translatable("Hidden state"),
    "aboutStates": translatable(
        "The network predicts from these numbers, one row for each unit. A row that keeps its "
        "colour is a unit that is holding something."
    ),
    "loss": translatable("Loss per step"),
    "aboutLoss": translatable(
        "Each bar shows how surprised the network was by the token that came next, in nats. "
        "Zero is certainty, and the dashed line is a blind guess."
    ),
    "total": translatable("total E = {total}"),
    "gradient": translatable("Gradient"),
    "aboutGradient": translatable(
        "This is how much the chosen loss depends on the state at each step k. If it shrinks to "
        "nothing on the left, the gradient vanishes, and those steps learn little from that loss."
    ),
    "pale": translatable("The fainter marks are for the rest of the cell's memory: {parts}."),
    "grey": translatable("Training did not follow the gradient as far back as the grey marks."),
    "noLoss": translatable("This step has no loss."),
    "readout": translatable(
        "At step {t} the network read “{input}”, and gave “{target}” a chance of {chance}. "
        "That is a loss of {loss} nats."
    ),
    "linear": translatable("Linear"),
    "log": translatable("Log"),
    "nextToken": translatable("next"),
    "guess": translatable("guess"),
    "state": translatable("state"),
    "input": translatable("input"),
    "step": translatable("step"),
    "layer": translatable("layer {layer}"),
    "unit": translatable("unit {unit}"),
    "footer": translatable(
        "Made with rnnviz. The network runs in this page, and nothing that you type is sent "
        "anywhere. The colour scale is Peter Kovesi's (CC BY 4.0)."
    ),
}


def words_of(model: Model) -> dict[str, dict[str, str]]:
    """By language, and then by the names that the page uses."""
    return {code: _translated(model, code) for code in LANGUAGES}


def _translated(model: Model, code: str) -> dict[str, str]:
    translate = catalogue(code).gettext
    words = {name: translate(text) for name, text in _WORDS.items()}
    shape = model.architecture
    words["summary"] = words["summary"].format(
        cell=translate(model.cell.label or model.cell.name),
        hidden=f"{shape.hidden:,}",
        layers=shape.layers,
        size=f"{shape.size:,}",
    )
    return words | {"language": LANGUAGES[code]}
