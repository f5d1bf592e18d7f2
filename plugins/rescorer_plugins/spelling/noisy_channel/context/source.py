"""Lets `-m` name the file of a context network."""

from rescorer.io.tensor_files import has_key
from rescorer.plugins.contracts import ModelSource, Scorer


class ContextFile(ModelSource):
    """A corrector's context network, from `train --architecture context`."""

    def matches_file(self, head: bytes) -> bool:
        return has_key(head, "rescorer-context")

    def load(self, source: str) -> Scorer:
        from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork

        return ContextNetwork.read(source)
