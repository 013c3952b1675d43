"""All the data in a page, as resources/page/types.d.ts declares it.

Nothing here comes from the corpus but the vocabulary: not its name, and not its sentence.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.colours import DARK, LIGHT, Colours
from rnnviz.errors import RnnvizError
from rnnviz.i18n import language
from rnnviz.storage.page.network import (
    describe_network,
    encoded,
    encoded_size,
    require_whole_equations,
)
from rnnviz.storage.page.words import words_of
from rnnviz.text.limits import MAX_INSPECTED_TOKENS
from rnnviz.text.tokens import normalise, spacing, words
from rnnviz.training.checkpoints import thinned
from rnnviz.training.state import Checkpoint

THEMES = {"light": LIGHT, "dark": DARK}
LIMIT = 25_000_000  # bytes, which is about what an email can carry
_FOR_MOMENTS = 4_000_000  # bytes; a larger model still has three moments, if they fit the limit
_MOST_MOMENTS = 24
_SCRIPTS = 100_000  # bytes, with room to spare
_MOST_STATE = 1 << 22  # numbers in all the states of a text, so that a phone can hold them


def require_fit_for_page(model: Model) -> None:
    if Has.ONE_VOCABULARY not in model.has:
        raise RnnvizError(
            "A web page can run only a model that predicts the next token, and this one does not."
        )
    require_whole_equations(model.architecture)
    size = _size_without_weights(model) + encoded_size(model.architecture)
    if size > LIMIT:
        raise RnnvizError(
            "This model would make a page of {size:,.1f} MB, and the limit is {limit} MB. Train "
            "one with a smaller vocabulary or fewer hidden units.",
            size=math.ceil(size / 100_000) / 10,
            limit=LIMIT // 1_000_000,
        )


def contents_of(
    model: Model, update: int, moments: Sequence[Checkpoint], prefix: str | None
) -> dict[str, Any]:
    """`model` is that of `update`, and any moments after it are left out."""
    require_fit_for_page(model)
    shape = model.architecture
    if prefix is None and model.task.endless:  # its examples are made up, and are nobody's text
        prefix = model.corpus.sentence
    state_size = shape.layers * shape.state_depth * shape.hidden
    return {
        "network": describe_network(shape),
        "tokenizer": asdict(model.tokenizer) | _token_rules(),
        "vocabulary": asdict(model.vocabulary),
        "moments": _moments(model, update, moments),
        "lastOnly": model.settings.outputs == "last",
        "questionMark": model.task.question_mark,
        "mostTokens": min(MAX_INSPECTED_TOKENS, _MOST_STATE // state_size),
        "prefix": prefix,
        "language": "zh" if _is_chinese(model) else language(),
        "words": words_of(model),
        "colours": {name: named_colours(colours) for name, colours in THEMES.items()},
        "colourMaps": {name: _colour_map(colours) for name, colours in THEMES.items()},
    }


def named_colours(colours: Colours) -> dict[str, str]:
    return {name: value for name, value in vars(colours).items() if value[0] == "#"}


def _size_without_weights(model: Model) -> int:
    return _SCRIPTS + len(json.dumps(model.vocabulary.tokens))


def _moments(model: Model, update: int, moments: Sequence[Checkpoint]) -> list[dict[str, Any]]:
    """Each holds all the weights, so a large model has only a few."""
    each = encoded_size(model.architecture)
    others = _size_without_weights(model)
    room = min(max(3, _FOR_MOMENTS // each), _MOST_MOMENTS, (LIMIT - others) // each)
    kept = [(update, model)]
    earlier = [moment for moment in moments if moment.update < update]
    if earlier and room > 1:
        *earlier, _ = thinned([*earlier, replace(earlier[-1], update=update)], room)
        kept[:0] = [(m.update, Model(m.weights, model.corpus, m.settings)) for m in earlier]
    return [
        {"update": update, "reach": then.reach, "weights": encoded(then.stored)}
        for update, then in kept
    ]


def _token_rules() -> dict[str, Any]:
    return {
        "typography": normalise.TYPOGRAPHY,
        "terminators": words.TERMINATORS,
        "wideTerminators": words.WIDE_TERMINATORS,
        "closers": words.CLOSERS,
        "abbreviation": words.ABBREVIATION.removeprefix("(?i:").removesuffix(")"),
        "leansLeft": "".join(sorted(spacing.LEANS_LEFT)),
        "leansRight": "".join(sorted(spacing.LEANS_RIGHT)),
    }


def _is_chinese(model: Model) -> bool:
    return words.is_mostly_unspaced("".join(model.vocabulary.tokens))


def _colour_map(colours: Colours) -> object:
    """The window's own. It is read from its file, because importing pyqtgraph would load Qt."""
    from importlib.metadata import distribution  # slow to import

    path = distribution("pyqtgraph").locate_file(f"pyqtgraph/colors/maps/{colours.diverging}.csv")
    shares = np.loadtxt(str(path), delimiter=",")
    return np.round(255 * shares).astype(int).tolist()
