"""A second text to compare a text with, for when the user has not given one."""

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import predict
from rnnviz.analysis.traits import Has

_LATEST_PLACE = 1  # early, so that there are steps left in which the difference can fade
_CANDIDATES = 12


def with_one_token_changed(model: Model, text: str) -> str:
    """Returns the text itself if the model knows no other word."""
    tokens, answer = model.task.parse(text)
    place = min(_LATEST_PLACE, len(tokens) // 3)
    if not tokens[place].isalnum():
        place = 0
    vocabulary = model.vocabulary.tokens
    here = int(model.encode([tokens[place]])[0])
    # Neighbours in the vocabulary are about equally common. A language model's guesses fit better.
    candidates = [*vocabulary[here + 1 :], *vocabulary[:here]]
    if Has.ONE_VOCABULARY in model.has:
        guesses = predict(model, model.tokenizer.join(tokens[:place]), _CANDIDATES).predictions
        candidates = [guess.token for guess in guesses] + candidates
    for token in candidates:
        if token.isalnum() and token != tokens[place]:
            changed = [*tokens[:place], token, *tokens[place + 1 :]]
            return model.task.written(changed, answer) if answer else model.tokenizer.join(changed)
    return text
