"""What a network or its data has. Each view says which of these it needs."""

from enum import Flag, auto

from rnnviz.model.architecture import Architecture
from rnnviz.model.cells.linear import linear_part, table_form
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
    LINEAR = auto()  # its memory is linear in the old one, so a scan can find it
    TABLE = auto()  # and is a matrix that is written under keys and read with queries
    LENGTHS = auto()  # its task can make examples of any length


# Before there is a model, the window offers the pages of a language model.
USUAL = Has.CORPUS | Has.W | Has.STACK | Has.FEEDBACK | Has.ONE_VOCABULARY | Has.TOKENS


def traits_of(shape: Architecture, corpus: Corpus, makes_examples: bool) -> Has:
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
        Has.LINEAR: linear_part(shape.cell) is not None,
        Has.TABLE: table_form(shape.cell) is not None,
        Has.LENGTHS: makes_examples,
    }
    return Has(sum(trait.value for trait, there in present.items() if there))
