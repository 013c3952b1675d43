"""What a network or its data has. Each view says which of these it needs."""

from enum import Flag, auto

from rnnviz.model.architecture import Architecture
from rnnviz.text.corpus import Corpus


class Has(Flag):
    NOTHING = 0
    CORPUS = auto()  # data to train on and to be scored on, which an imported model may lack
    W = auto()
    STACK = auto()  # its chains are just layers that read forward
    DECODER = auto()
    ATTENTION = auto()
    FEEDBACK = auto()  # it can read its own output, and so write one token after another
    ONE_VOCABULARY = auto()  # its outputs are the tokens that it reads
    LABELS = auto()  # its outputs are a set of answers that it never reads
    TOKENS = auto()  # it reads tokens, and gives probabilities
    NUMBERS = auto()  # it reads and gives numbers
    SERIES = auto()  # and what it gives is the next value of what it reads


# Before there is a model, the window offers the pages of a language model.
USUAL = Has.CORPUS | Has.W | Has.STACK | Has.FEEDBACK | Has.ONE_VOCABULARY | Has.TOKENS


def traits_of(shape: Architecture, corpus: Corpus) -> Has:
    one_vocabulary = not shape.answers
    present = {
        Has.CORPUS: corpus.has_text,
        Has.W: shape.cell.has_W,
        Has.STACK: shape.is_stack,
        Has.DECODER: shape.decoder,
        Has.ATTENTION: shape.attention,
        Has.FEEDBACK: one_vocabulary or shape.decoder,
        Has.ONE_VOCABULARY: one_vocabulary,
        Has.LABELS: shape.head.chooses and not (one_vocabulary or shape.decoder),
        Has.TOKENS: corpus.numbers is None,
        Has.NUMBERS: corpus.numbers is not None,
        Has.SERIES: corpus.numbers is not None and corpus.numbers.ahead,
    }
    traits = Has.NOTHING
    for trait, there in present.items():
        if there:
            traits |= trait
    return traits
