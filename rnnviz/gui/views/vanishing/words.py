"""What "Why it vanishes" says of the chain that it measures."""

from rnnviz.analysis.flow import Flow, feeds_decoder
from rnnviz.analysis.model import Model
from rnnviz.i18n import plural, tr


def distance_label(model: Model) -> str:
    reverse = model.chains[model.chain].role == "reverse"
    if feeds_decoder(model) or (reverse and model.architecture.one_verdict):
        return tr("steps from the text's start") if reverse else tr("steps from the text's end")
    return tr("distance k − t, in steps") if reverse else tr("distance t − k, in steps")


def truncation_cuts_by_distance(model: Model) -> bool:
    """Whether all that arrives at a distance has gone back just that many steps."""
    if model.architecture.is_stack or model.chains[model.chain].role == "decoder":
        return True
    return model.at_top


def hint(model: Model, flow: Flow) -> str:
    shape = model.architecture
    chain = model.chains[model.chain]
    sentences = [
        tr(
            plural(
                "{count:,} held-out loss, followed back without truncation.",
                "The mean over {count:,} held-out losses, each followed back without truncation.",
                int(flow.counts[0]),
            )
        )
    ]
    if flow.counts[-1] < flow.counts[0]:
        far = plural(
            "Only {count:,} of them goes as far as the last distance.",
            "Only {count:,} of them go as far as the last distance.",
            int(flow.counts[-1]),
        )
        sentences.append(tr(far))
    if chain.role == "reverse":
        sentences.append(tr("This chain reads backward, so its gradient travels to later tokens."))
    if chain.role == "decoder":
        sentences.append(
            tr("These are the decoder's steps. The gradient then crosses into the encoder.")
        )
    elif feeds_decoder(model):
        sentences.append(tr("Distance 0 is where the gradient crosses over from the decoder."))

    if chain.layer < shape.layers - 1:
        sentences.append(
            tr("The layer above adds gradient at each step, which the factors leave out.")
        )
    elif flow.without_attention is not None:
        sentences.append(tr("Attention adds gradient at each step, which the factors leave out."))
    else:
        sentences.append(tr("A straight line is exponential decay or growth."))
    return " ".join(sentences)
